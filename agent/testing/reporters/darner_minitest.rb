# frozen_string_literal: true

module Darner
  # Reports and selects under minitest 5 and 6.
  module MinitestAdapter
    ENTRIES = {}

    # Notes the test file that declares each class, since its tests may come from a module elsewhere.
    module Declaration
      attr_accessor :darner_file

      def inherited(suite)
        suite.darner_file = caller_locations.map { |frame| Darner.test_file(frame.path) }.compact.first
        super
      end
    end

    # Joins after the plugins, because some replace every reporter.
    module Plugin
      def init_plugins(options)
        options[:fail_fast] = false
        super
        suites = ::Minitest::Runnable.runnables
        suites.each { |suite| MinitestAdapter.select_tests(suite) }
        suites.define_singleton_method(:shuffle) { self } if IN_ORDER
        reporter << Reporter.new
      end
    end

    class Reporter < ::Minitest::AbstractReporter
      def start
        Darner.start
      end

      def record(result)
        owner = result.respond_to?(:klass) ? result.klass : result.class.name
        place = result.respond_to?(:source_location) ? result.source_location : result.method(result.name).source_location
        entry = ENTRIES[[owner, result.name, place]] || Entry.new(Darner.relative(place[0]), "#{owner} > #{result.name}", place[1], 1)
        Darner.record(entry, seconds: result.time, result: outcome(result), text: text_of(result))
      end

      def report
        Darner.finish
      end

      private

      def outcome(result)
        return if result.passed?
        return "skipped" if result.skipped?

        result.error? ? "error" : "failure"
      end

      def text_of(result)
        texts = result.failures.map do |failure|
          failure.is_a?(::Minitest::UnexpectedError) ? Darner.describe(failure.error) : Darner.describe(failure, failure.message)
        end
        texts.join("\n")
      end
    end

    def self.select_tests(suite)
      # Listing a suite's tests shuffles them, by a seed that is not set yet in older versions.
      places = suite.methods_matching(/^test_/).to_h { |name| [name, suite.instance_method(name).source_location] }
      names = places.keys.sort_by { |name| [places[name].to_a.last.to_i, name] }
      wanted = names.select { |name| ENTRIES[[suite.name, name, places[name]]] = entry_for(suite, name, places[name]) }
      return if wanted == names && !IN_ORDER

      suite.singleton_class.prepend(Module.new do
        define_method(:runnable_methods) do
          all = super()
          next all unless equal?(suite)

          IN_ORDER ? wanted & all : all & wanted
        end
      end)
    end

    def self.entry_for(suite, name, place)
      path, line = place
      own = Darner.test_file(path) if suite.instance_method(name).owner == suite
      file = own || suite.darner_file || Darner.relative(path)
      # A spec's methods are numbered, and the numbers change when a test is added above.
      Darner.entry_if_wanted(file, [suite.name, name.sub(/\Atest_\d{4}_/, "")], (line if own))
    end

    ::Minitest::Runnable.singleton_class.prepend(Declaration)
    ::Minitest.singleton_class.prepend(Plugin)
  end
end
