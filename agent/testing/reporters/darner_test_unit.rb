# frozen_string_literal: true

module Darner
  # Reports and selects under test-unit. Hooks into the class that starts a run.
  module TestUnitAdapter
    SKIPS = %w[Omission Pending].freeze

    def run
      entries = {}.compare_by_identity
      TestUnitAdapter.select_tests(@suite, entries)
      faults = []
      add_listener(::Test::Unit::TestResult::FAULT) { |fault| faults << fault unless fault.label == "Notification" }
      add_listener(::Test::Unit::TestCase::FINISHED_OBJECT) do |test|
        TestUnitAdapter.record(entries[test], test, faults.slice!(0..)) if entries[test]
      end
      Darner.start
      super.tap { Darner.finish }
    end

    def self.select_tests(suite, entries)
      suite.tests.select! do |test|
        next !select_tests(test, entries).empty? if test.respond_to?(:tests)

        path, line = test.method(test.method_name).source_location
        titles = [test.class.name, test.local_name.delete_prefix("test: ")]
        entries[test] = Darner.entry_if_wanted(Darner.relative(path), titles, line)
      end
      suite.tests
    end

    def self.record(entry, test, faults)
      result = faults.all? { |fault| SKIPS.include?(fault.label) } ? "skipped" : "failure" unless faults.empty?
      text = faults.flat_map { |fault| [fault.message, *fault.location] }.join("\n")
      Darner.record(entry, seconds: test.elapsed_time, result: result, text: text)
    end

    ::Test::Unit::UI::TestRunnerMediator.prepend(self)
  end
end
