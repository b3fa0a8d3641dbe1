# frozen_string_literal: true

# Preloaded through RUBYOPT, so that it reaches tests under rake, Bundler and scripts. It waits for a test framework to
# load. It requires no library, because that would fix the library's version before Bundler chooses one.
module Darner
  ROOT, IN_ORDER, TARGETS, TEST_FILES = eval(File.read(File.join(__dir__, "request.rb"), encoding: "UTF-8"))
  UNDER_RAKE = ENV.key?("DARNER_UNDER_RAKE")
  ADAPTERS = {
    "Minitest::Test" => "darner_minitest",
    "RSpec::Core::Configuration" => "darner_rspec",
    "Test::Unit::UI::TestRunnerMediator" => "darner_test_unit"
  }.freeze
  NAME_OF = Module.instance_method(:name)

  # A test as Darner knows it. The number tells namesakes apart.
  Entry = Struct.new(:file, :name, :line, :number)

  # Reports a test file that does not load, and lets the others run.
  module LoadsTests
    private

    def require(path)
      Darner.loading(path) { super }
    end

    def load(path, *)
      Darner.loading(path) { super }
    end
  end

  # A rake task may start one process for each test file, which would make a run of one test as slow as the suite.
  module SkipsProcesses
    private

    def system(*arguments)
      Darner.runs_unwanted_file?(arguments.grep(String).flat_map(&:split)) || super
    end
    ruby2_keywords(:system) if respond_to?(:ruby2_keywords, true)
  end

  @unloadable = {}
  @counts = Hash.new(0)
  @lock = Mutex.new

  class << self
    def relative(path)
      File.expand_path(path.to_s).delete_prefix("#{ROOT}/")
    end

    def test_file(path)
      file = relative(path)
      [file, "#{file}.rb"].find { |each| TEST_FILES.key?(each) }
    end

    def loading(path, file = test_file(path))
      return yield if !file || @loading || @started || test_file($PROGRAM_NAME)

      begin
        @loading = true
        yield
      rescue StandardError, ScriptError => e
        failed_to_load(file, e)
        false
      ensure
        @loading = false
      end
    end

    def wants_file?(file)
      TARGETS.empty? || TARGETS.any? { |target, _| holds?(target, file) }
    end

    def runs_unwanted_file?(words)
      path = words.last.to_s
      is_plain = words.any? { |word| File.basename(word).start_with?("ruby") } && words.one? { |word| test_file(word) }
      return false if @started || !is_plain || !File.file?(path) || !test_file(path) || wants_file?(test_file(path))

      text = File.binread(path)
      text !~ /\bDir\b|\bFind\b|\bglob\b/ && TARGETS.none? { |target, _| text.include?(File.basename(target, ".rb").b) }
    end

    # Call it for every test in the order of their source, wanted or not, so that namesakes keep their numbers.
    def entry_if_wanted(file, titles, line)
      name = titles.map { |title| title.to_s.scrub.strip.gsub(/0x\h{8,}/, "0x") }.reject(&:empty?).join(" > ")
      entry = Entry.new(file, name, line, @counts[[file, name]] += 1)
      entry if !@unloadable[file] && wants?(entry)
    end

    # From here on, a framework in a child process is something that the tests do, and is left alone.
    def start
      @started = true
      ENV["DARNER_INSIDE_TESTS"] = "1"
      report
    end

    def record(entry, seconds: 0, result: nil, text: "")
      @failed = true if %w[failure error].include?(result)
      id = [entry.file, entry.name].reject(&:empty?).join("::")
      attributes = {
        selector: entry.number > 1 ? "#{id} (#{entry.number})" : id, classname: entry.file, file: entry.file,
        name: entry.name.empty? ? entry.file : entry.name, line: entry.line, time: seconds
      }
      pairs = attributes.map { |key, value| %( #{key}="#{escape(value)}") }.join
      child = "<#{result}>#{escape(text)}</#{result}>" if result
      @lock.synchronize { report.write("<testcase#{pairs}>#{child}</testcase>\n") }
    end

    def describe(error, message = "#{error.class}: #{error.message}")
      frames = Array(error.backtrace).select { |frame| relative(frame[/\A[^:]+/]) !~ %r{\A[/<-]} }
      [message, *frames.first(40)].map { |text| utf8(text) }.join("\n")
    end

    # The report is closed only when the run ends in order, so that a crash cannot read as green.
    def finish
      @finished = true
    end

    def leave(error)
      crashed = error && !error.is_a?(SystemExit)
      file = crashed && !@started && !@report && blamed_file(error)
      failed_to_load(file, error) if file
      return unless @report

      @report.write("</testsuite>\n") if @finished || (!@started && (file || !crashed))
      return if crashed || (@started && !@finished)

      # rake would stop at the first task that fails, and a coverage floor fails every narrow run.
      exit(true) if @failed ? UNDER_RAKE : !TARGETS.empty?
      exit(false) if @failed
    end

    def on_defined(mod)
      name = NAME_OF.bind(mod).call
      if name == "Rake::Application"
        ENV["DARNER_UNDER_RAKE"] = "1"
        Object.prepend(SkipsProcesses) unless TARGETS.empty?
      end
      mod.singleton_class.prepend(LoadsTests) if name == "Rails::TestUnit::Runner"
      require_relative ADAPTERS[name] if ADAPTERS.key?(name)
    end

    private

    def holds?(target, file)
      target.empty? || "#{file}/".start_with?("#{target}/")
    end

    # A name is any unbroken part of the titles, so it may be a test's own or a group's.
    def wants?(entry)
      whole = " > #{entry.name.sub(/ \(\d+\)\z/, "")} > "
      TARGETS.empty? || TARGETS.any? do |target, name|
        holds?(target, entry.file) && (name.empty? || whole.include?(" > #{name} > "))
      end
    end

    def failed_to_load(file, error)
      @unloadable[file] = true
      return unless wants_file?(file)

      text = describe(error)
      warn(text)
      record(Entry.new(file, "", nil, 1), result: "error", text: text)
    end

    def blamed_file(error)
      [*error.backtrace, $PROGRAM_NAME].map { |frame| test_file(frame[/\A[^:]+/]) }.compact.first
    end

    def report
      @report ||= File.open(File.join(__dir__, "report-#{Process.pid}-#{Random.new_seed}.xml"), "wb").tap do |file|
        file.sync = true
        file.write("<testsuite>\n")
      end
    end

    def utf8(text)
      text.to_s.dup.force_encoding("UTF-8").scrub
    end

    def escape(text)
      utf8(text).gsub(/[&<>"\n\t]/) { |character| "&##{character.ord};" }
    end
  end

  unless ENV.key?("DARNER_INSIDE_TESTS")
    pid = Process.pid
    at_exit { leave($!) if Process.pid == pid }
    TOPLEVEL_BINDING.receiver.singleton_class.prepend(LoadsTests)
    TracePoint.new(:end) { |point| on_defined(point.self) }.enable
  end
end
