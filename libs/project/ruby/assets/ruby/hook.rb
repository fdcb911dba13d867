# Ruby loads this before any other file. It waits for a test runner to be defined, and then loads that one's adapter.
# It requires no gem, since Bundler has yet to choose their versions.
module R1
  Wanted = Struct.new(:suite, :name)

  KIT = File.expand_path("..", __dir__)
  RESULTS = ENV["R1_RESULTS"]
  ADAPTERS = {
    "RSpec::Core::Runner" => "rspec",
    "Minitest::Test" => "minitest",
    "Test::Unit::TestCase" => "test_unit"
  }.freeze

  # The order has the name to plant, the root, whether to hide the runner, and the suite and name of each wanted test.
  PLANT, ROOT, UNMARKED, *only = File.read(ENV["R1_ORDER"], encoding: "UTF-8").split("\0", -1)
  ONLY = only.each_slice(2).map { |suite, name| Wanted.new(File.expand_path(suite, ROOT), name) }

  # It is opened now, since tests may replace File.
  @log = File.open(RESULTS, "ab")
  @log.sync = true
  @files = {}

  class << self
    # Notes that a runner has started. A runner that one of its tests starts gets no adapter.
    def start(runner)
      @started = true
      write(runner: runner)
      ENV["RUBYOPT"] = ENV["RUBYOPT"].to_s.sub("-r#{KIT}/ruby/hook.rb", "")
      ENV["PATH"] = ENV["PATH"].to_s.sub("#{KIT}/bin", "#{KIT}/none")
      return if UNMARKED.empty?

      $PROGRAM_NAME = "app.rb"
      ARGV.clear
    end

    # Records the error that keeps a runner from starting, if one does.
    def expect_start(runner)
      process = Process.pid
      at_exit do
        next if @started || !$! || Process.pid != process || ($!.is_a?(SystemExit) && $!.success?)

        write(runner: runner)
        write(status: "fail", output: describe($!))
      end
    end

    def narrowed?
      !ONLY.empty?
    end

    def wanted?(file, name = nil)
      !narrowed? || ONLY.any? { |id| id.suite == (file || ROOT) && (!name || id.name.empty? || id.name == name) }
    end

    # Writes a result at once, so that it outlasts an early exit. One with no name is that of a whole file.
    def record(file, name, status, output = nil, seconds = nil)
      @files[file] = true if name
      write(file: file, name: name, status: status, output: output, seconds: seconds)
    end

    # Gives every file that has run the result of the planted test, which the block runs.
    def plant
      return if narrowed? || @files.empty?

      status = yield
      @files.each_key { |file| write(file: file, name: PLANT, status: status) }
    end

    # The planted test fails, unless one of some assertions has stopped failing.
    def probe(*assertions)
      failures = assertions.map do |assertion|
        begin
          assertion.call
          return
        rescue Exception => e
          e
        end
      end
      raise failures.first
    end

    # Returns the whole path of one of the project's files, or nil for any other.
    def own(file)
      path = File.expand_path(file.to_s, @directory)
      path if path.start_with?("#{ROOT}/") && file
    end

    # Returns a few lines of a file, from one that is counted from 1.
    def lines_at(file, line)
      @sources ||= {}
      @sources[file] ||= File.readlines(file, encoding: "UTF-8").map { |text| text.scrub.strip }
      @sources[file][line - 1, 2] || []
    rescue StandardError
      []
    end

    # Joins the names of a test and its groups, without the addresses that differ from run to run.
    def name_of(parts)
      parts.map { |part| plain(part).strip }.reject(&:empty?).join(" > ").gsub(/:0x\h+/, "")
    end

    def describe(error, compared = false)
      heading = "#{"Uncaught " unless compared}#{error.class}: #{plain(error.message)}"
      [heading, *error.backtrace.to_a.select { |frame| own(frame) }.first(8).map { |frame| plain(frame) }].join("\n")
    end

    private

    def plain(text)
      text.to_s.dup.force_encoding("UTF-8").scrub
    end

    def write(fields)
      pairs = fields.select { |_, value| value }.map do |key, value|
        next %("#{key}":#{value.to_f}) if value.is_a?(Numeric)

        %("#{key}":"#{plain(value)[0, 4000].gsub(/["\\\x00-\x1f]/) { |c| format("\\u%04x", c.ord) }}")
      end
      @log.write("{#{pairs.join(",")}}\n")
    end
  end

  @directory = Dir.pwd
  name_of_module = Module.instance_method(:name)
  waiting = ADAPTERS.dup
  TracePoint.new(:end) do |point|
    adapter = waiting.delete(name_of_module.bind(point.self).call)
    require_relative "r1_#{adapter}" if adapter
  end.enable
end
