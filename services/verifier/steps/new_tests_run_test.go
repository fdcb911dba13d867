package steps

import "testing"

func TestNewTestsMayNotAllBeSkipped(t *testing.T) {
	c := changeOf(pytest("test_add", "test_old skip"), newFunction, newTest)
	for _, results := range [][]string{{"test_mul skip"}, {"test_add[big] skip"}, {"test_new.py:: skip"}} {
		head := pytest(append(results, "test_add", "test_old skip")...)
		take(t, newTestsRun, c, recording{"head": head}).finds("review new-tests-skipped")
	}
	take(t, newTestsRun, c, recording{"head": pytest("test_add", "test_old skip")}).finds()
	take(t, newTestsRun, c, recording{"head": pytest("test_add", "test_mul", "test_windows skip")}).finds()

	todo := pytest("test_add", "test_later skip")
	todo[0].Tests[1].Todo = true
	take(t, newTestsRun, c, recording{"head": todo}).finds()
}
