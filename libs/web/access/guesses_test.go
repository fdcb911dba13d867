package access

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

const secret = "the-token-of-the-administrator"

// logIn returns how long a log-in took, by a simulated clock.
func logIn(g Guard, from, token string) (time.Duration, error) {
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	r.RemoteAddr = from
	r.Header.Set("Authorization", "Bearer "+token)
	start := time.Now()
	_, err := g.Identify(r)
	return time.Since(start), err
}

func TestWrongTokensAreSlowedAndNobodyIsLockedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := Guard{Tokens: &Tokens{Admin: secret}}
		var total time.Duration
		for range 70 {
			took, _ := logIn(g, "[2001:db8::1]:1", "a guess")
			total += took
		}
		if total != time.Minute {
			t.Errorf("70 guesses took %v", total)
		}
		if took, err := logIn(g, "[2001:db8::2]:2", secret); took != time.Second || err != nil {
			t.Errorf("the right token from the same network took %v: %v", took, err)
		}
		if took, err := logIn(g, "192.0.2.1:1", secret); took != 0 || err != nil {
			t.Errorf("the right token from elsewhere took %v: %v", took, err)
		}
	})
}

func TestAFloodOfGuessesLearnsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := Guard{Tokens: &Tokens{Admin: secret}}
		for range 100 {
			go func() { _, _ = logIn(g, "192.0.2.1:1", "a guess") }()
		}
		synctest.Wait()
		if _, err := logIn(g, "192.0.2.1:1", secret); !errors.Is(err, errGuessing) {
			t.Errorf("the right token in a flood got %v", err)
		}
		time.Sleep(time.Minute)
		if took, err := logIn(g, "192.0.2.1:1", secret); took != 0 || err != nil {
			t.Errorf("after the flood it took %v: %v", took, err)
		}
	})
}
