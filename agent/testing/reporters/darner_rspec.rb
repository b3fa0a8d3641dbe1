# frozen_string_literal: true

module Darner
  # Reports and selects under RSpec 3, beside the project's own formatters.
  class RSpecAdapter
    EVENTS = %i[start example_passed example_failed example_pending message close].freeze
    OUTSIDE = /\A\s*An error occurred/.freeze

    # Hooks into RSpec::Core::Configuration.
    module Loading
      def load_spec_files
        @darner_specs = files_to_run.map { |path| File.expand_path(path) }
        files_to_run.select! { |path| Darner.wants_file?(Darner.relative(path)) }
        super
        force(fail_fast: false)
        force(order: "defined") if IN_ORDER
        reporter.register_listener(RSpecAdapter.new(::RSpec.world.example_groups), *EVENTS)
      end

      private

      def load(path, *)
        @darner_specs&.include?(path) ? Darner.loading(path, Darner.relative(path)) { super } : super
      end
    end

    def initialize(groups)
      @left = 0
      @entries = {}.compare_by_identity
      @sources = Hash.new { |sources, path| sources[path] = File.exist?(path) ? File.readlines(path) : [] }
      groups.each do |top|
        file = Darner.relative(top.metadata[:file_path])
        top.descendants.each do |group|
          group.examples.select! { |example| @entries[example] = entry_for(example, file) }
        end
      end
    end

    def start(notification)
      @left = notification.count
      Darner.start
    end

    def example_passed(notification)
      record(notification.example)
    end

    def example_pending(notification)
      record(notification.example, "skipped", notification.example.execution_result.pending_message)
    end

    def example_failed(notification)
      error = notification.exception
      errors = error.respond_to?(:all_exceptions) ? error.all_exceptions : [error]
      record(notification.example, "failure", errors.map { |each| describe(each) }.join("\n"))
    end

    # An error in a hook of the whole suite or of a group is announced only as a message.
    def message(notification)
      text = notification.message
      Darner.record(Entry.new("", "(outside any test)", nil, 1), result: "error", text: text) if OUTSIDE.match?(text)
    end

    def close(_)
      Darner.finish unless ::RSpec.world.wants_to_quit || @left.positive?
    end

    private

    def entry_for(example, file)
      groups = example.example_group.parent_groups.reverse.map(&:description)
      path, line = example.metadata.values_at(:file_path, :line_number)
      Darner.entry_if_wanted(file, [*groups, title_of(example, path, line)], (line if Darner.relative(path) == file))
    end

    # RSpec names `it { is_expected.to be_empty }` only once it has run, and differently when it raises.
    def title_of(example, path, line)
      title = example.metadata[:description].to_s
      title.empty? ? @sources[path][line - 1].to_s : title
    end

    def describe(error)
      is_expectation = error.class.name.to_s.start_with?("RSpec::")
      is_expectation ? Darner.describe(error, error.message.strip) : Darner.describe(error)
    end

    def record(example, result = nil, text = "")
      @left -= 1
      entry = @entries[example]
      Darner.record(entry, seconds: example.execution_result.run_time, result: result, text: text) if entry
    end

    ::RSpec::Core::Configuration.prepend(Loading)
  end
end
