# The adapter for RSpec 3. It records each result, narrows the run, and plants a test after all the others.
module R1
  module RSpecs
    class << self
      attr_accessor :loading

      def file_of(example)
        R1.own(example.metadata[:rerun_file_path] || example.file_path)
      end

      # An example with no title is named by its code, since what RSpec makes up for it depends on how it ends.
      def name_of(example)
        example.metadata[:r1_name] ||= begin
          title = example.metadata[:description].to_s
          if title.empty?
            first, second = R1.lines_at(example.metadata[:absolute_file_path], example.metadata[:line_number].to_i)
            title = first.to_s.end_with?("do", "{") ? second : first
          end
          R1.name_of([*example.example_group.parent_groups.reverse.map(&:description), title])
        end
      end

      def describe(error)
        return error.all_exceptions.map { |one| describe(one) }.join("\n") if error.respond_to?(:all_exceptions)

        R1.describe(error, error.class.name.to_s.match?(/\ARSpec::.*(Expectation|PendingExampleFixed)/))
      end

      def record(example, status)
        output = describe(example.exception) if status == "fail"
        R1.record(file_of(example), name_of(example), status, output, example.execution_result.run_time)
      end

      def run_planted
        example = nil
        group = RSpec.describe(PLANT) do
          example = it(PLANT) do
            R1.probe(-> { expect(1).to eq(2) }, -> { expect(1).to be(2) }, -> { expect([1]).not_to eql([1]) })
          end
        end
        group.run(RSpec::Core::NullReporter)
        { passed: "pass", failed: "fail", pending: "skip" }.fetch(example.execution_result.status, "lost")
      end

      # Only the real run is recorded, and not one that a test makes with a configuration of its own.
      def real?(part)
        @configuration ||= RSpec.configuration
        part.equal?(@configuration) || part.equal?(@configuration.instance_variable_get(:@reporter))
      end
    end

    module Reporter
      { started: "started", passed: "pass", failed: "fail", pending: "skip" }.each do |event, status|
        define_method("example_#{event}") do |example|
          RSpecs.record(example, status) if RSpecs.real?(self)
          super(example)
        end
      end

      def notify_non_example_exception(error, context)
        file = RSpecs.loading
        R1.record(file, nil, "fail", R1.describe(error)) if RSpecs.real?(self) && (!file || R1.wanted?(file))
        super
      end
    end

    module Configuration
      def fail_fast
        RSpecs.real?(self) ? nil : super
      end

      def with_suite_hooks
        return super unless RSpecs.real?(self)

        super do
          passed = yield
          R1.plant { RSpecs.run_planted }
          passed
        end
      end

      private

      # RSpec runs nothing once a file has failed to load. Here that fails only its own suite.
      def load_file_handling_errors(method, file)
        return super unless method == :load && RSpecs.real?(self)

        RSpecs.loading = file
        super
        RSpecs.loading = nil
        RSpec.world.wants_to_quit = false
      end
    end

    module FilterManager
      def prune(examples)
        return examples if examples.any? { |example| example.metadata[:description] == PLANT }

        super.select { |example| R1.wanted?(RSpecs.file_of(example), RSpecs.name_of(example)) }
      end
    end

    module Runner
      def setup(*)
        RSpec::Core::Reporter.prepend(Reporter)
        RSpec::Core::Configuration.prepend(Configuration)
        RSpec::Core::FilterManager.prepend(FilterManager)
        R1.start("rspec") if RSpecs.real?(@configuration)
        super
      end
    end
  end
end

RSpec::Core::Runner.prepend(R1::RSpecs::Runner)
