# The adapter for test-unit. It records each result, narrows the run, and plants a test after all the others.
module R1
  module TestUnits
    class << self
      # Current is the test under way. A test that it runs in its turn is not recorded.
      attr_accessor :current, :last_arguments

      def identify(test)
        file, = test.method(test.method_name).source_location
        label = "[#{test.data_label}]" if test.data_label
        [R1.own(file), R1.name_of([test.class.name, "#{test.method_name.to_s.sub(/\Atest: /, "")}#{label}"])]
      end

      def run_planted
        klass = Class.new(Test::Unit::TestCase) do
          define_method(PLANT) { R1.probe(-> { assert_equal 1, 2 }, -> { assert false }, -> { assert_nil 1 }) }
        end
        Test::Unit::TestCase::DESCENDANTS.delete(klass)
        test = klass.new(PLANT)
        arguments, options = last_arguments
        test.run(*arguments, **options) {}
        test.r1_status
      end
    end

    module TestCase
      def r1_status
        @r1_status ||= "pass"
      end

      def run(*arguments, **options)
        return super if TestUnits.current || method_name == PLANT

        file, name = TestUnits.identify(self)
        return unless R1.wanted?(file, name)

        R1.start("test-unit") unless TestUnits.last_arguments
        TestUnits.current = self
        TestUnits.last_arguments = [arguments, options]
        @r1_output = []
        R1.record(file, name, "started")
        super
        R1.record(file, name, r1_status, @r1_output.join("\n"), elapsed_time)
        TestUnits.current = nil
      end

      def add_failure(message, *, **)
        super if r1_fail("Test::Unit::AssertionFailedError: #{message}")
      end

      private

      def add_error(error)
        super if r1_fail(R1.describe(error))
      end

      [:add_omission, :add_pending].each do |event|
        define_method(event) do |fault|
          @r1_status = "skip" if r1_status == "pass"
          super(fault)
        end
      end

      # Returns whether the runner is to hear of the failure.
      def r1_fail(output)
        @r1_status = "fail"
        (@r1_output ||= []) << output
        method_name != PLANT
      end
    end

    module Mediator
      def run_suite(*)
        return super if TestUnits.current

        super.tap { R1.plant { TestUnits.run_planted } }
      end
    end
  end
end

Test::Unit::TestCase.prepend(R1::TestUnits::TestCase)
R1.expect_start("test-unit")
require "test/unit/ui/testrunnermediator"
Test::Unit::UI::TestRunnerMediator.prepend(R1::TestUnits::Mediator)
