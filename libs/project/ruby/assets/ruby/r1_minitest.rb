# The adapter for Minitest 5 and 6. It records each result, narrows the run, and plants a test after all the others.
module R1
  module Minitests
    # These hold the file and the name of each test, by its class and method.
    @identities = {}

    class << self
      # Only the real run is recorded, and not one that a test makes with a reporter of its own.
      attr_accessor :reporter

      def identify(klass, method)
        @identities[[klass.name, method.to_s]] ||= begin
          file, line = (klass.instance_method(method).source_location if klass.method_defined?(method))
          title = R1.lines_at(file, line).first.to_s[/\Atest[ (]+(["'])([^\\#]*?)\1/, 2] if file
          # A spec's number changes whenever one is added above it.
          [R1.own(file), R1.name_of([*groups_of(klass), title || method.to_s.sub(/\Atest_\d{4}_/, "")])]
        end
      end

      def groups_of(klass)
        described = klass.ancestors.select { |group| group.is_a?(Class) && group.respond_to?(:desc) && group.desc }
        described.empty? ? [klass.name] : described.reverse.map(&:desc)
      end

      def status_of(result)
        return "skip" if result.skipped?

        result.failures.empty? ? "pass" : "fail"
      end

      def record(result)
        klass = result.respond_to?(:klass) ? result.klass : result.class.name
        file, name = @identities.fetch([klass, result.name.to_s]) { [nil, R1.name_of([klass, result.name])] }
        output = result.failures.map do |failure|
          failure.is_a?(Minitest::UnexpectedError) ? R1.describe(failure.error) : R1.describe(failure, true)
        end
        R1.record(file, name, status_of(result), output.join("\n"), result.time)
      end

      def run_planted
        klass = Class.new(Minitest::Test) do
          define_singleton_method(:name) { PLANT }
          define_method(PLANT) { R1.probe(-> { assert_equal 1, 2 }, -> { assert false }, -> { refute_equal 1, 1 }) }
        end
        Minitest::Runnable.runnables.delete(klass)
        status_of(klass.new(PLANT).run)
      end
    end

    module Reporter
      def start
        unless Minitests.reporter
          Minitests.reporter = self
          R1.start("minitest")
        end
        super
      end

      def prerecord(klass, method)
        R1.record(*Minitests.identify(klass, method), "started") if equal?(Minitests.reporter)
        super
      end

      def record(result)
        Minitests.record(result) if equal?(Minitests.reporter)
        super
      end

      def report
        R1.plant { Minitests.run_planted } if equal?(Minitests.reporter)
        super
      end
    end

    module Narrowing
      def runnable_methods
        super.select { |method| R1.wanted?(*Minitests.identify(self, method)) }
      end
    end

    module Autorun
      def run(*)
        Minitest::CompositeReporter.prepend(Reporter)
        super
      end
    end
  end
end

Minitest::Test.singleton_class.prepend(R1::Minitests::Narrowing)
Minitest.singleton_class.prepend(R1::Minitests::Autorun)
R1.expect_start("minitest")
