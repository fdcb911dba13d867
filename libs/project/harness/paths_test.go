package harness

import "testing"

func TestASuitesOwnManifestSwaysSetupAndAFixtureDoesNot(t *testing.T) {
	for name, want := range map[string]bool{
		"package.json": true, "tests/requirements.txt": true, "api/tests/requirements/ci.txt": true,
		"e2e/package.json": true, "e2e/.npmrc": true,
		"tests/fixtures/package.json": false, "testdata/go.mod": false, "testdata/app/tests/requirements.txt": false,
		"tests/test_app.py": false,
	} {
		if AffectsSetup(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
