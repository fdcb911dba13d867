package provider

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"

	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/scripted"
)

// cloud stands in for a cloud's front: it notes each request, and has a scripted model answer.
func cloud(t *testing.T, frame func(w http.ResponseWriter, events []byte)) (url string, seen *string) {
	model, seen := scripted.Start(scripted.Turns(scripted.Call("bash", "command", "ls"))), new("")
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"access_token": "dummy-access", "token_type": "Bearer", "expires_in": 3600}`)
			return
		}
		body, _ := io.ReadAll(r.Body)
		*seen = fmt.Sprint(r.URL.Path, r.Header, string(body))
		inner, answer := httptest.NewRequest(http.MethodPost, "/v1/messages", bytes.NewReader(body)), httptest.NewRecorder()
		inner.Header.Set("X-Api-Key", scripted.Key)
		model.Config.Handler.ServeHTTP(answer, inner)
		frame(w, answer.Body.Bytes())
	}))
	t.Cleanup(func() { front.Close(); model.Close() })
	t.Setenv("HOME", t.TempDir())
	t.Setenv("ANTHROPIC_API_KEY", "not-for-the-cloud")
	return front.URL, seen
}

func askCloud(t *testing.T, model string, seen *string, wanted ...string) {
	c, err := Open(model, os.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	got, err := c.Complete(t.Context(), prompt())
	if err != nil || len(got.Message.Of(llm.Call)) != 1 || got.Usage.Output == 0 {
		t.Fatalf("got %+v, %v", got, err)
	}
	for _, want := range wanted {
		if !strings.Contains(*seen, want) || strings.Contains(*seen, "not-for-the-cloud") {
			t.Errorf("want %s, and no key of Anthropic's, in %s", want, *seen)
		}
	}
}

func TestBedrockRequestsAreSigned(t *testing.T) {
	seen := onBedrock(t, false)
	askCloud(t, "bedrock/eu.anthropic.claude-sonnet-5-5", seen,
		"/model/eu.anthropic.claude-sonnet-5-5/invoke-with-response-stream",
		"AWS4-HMAC-SHA256 Credential=dummy/", "/eu-west-1/bedrock/", `"anthropic_version":`)
	if strings.Contains(*seen, `"model"`) || strings.Contains(*seen, `"stream"`) {
		t.Errorf("Bedrock refuses a body that names a model or a stream: %s", *seen)
	}
}

func TestBedrockTakesAnAPIKey(t *testing.T) {
	seen := onBedrock(t, false)
	t.Setenv("AWS_BEARER_TOKEN_BEDROCK", "dummy-token")
	askCloud(t, "bedrock/claude", seen, "Bearer dummy-token")
}

func TestAnExceptionInBedrocksStreamMayPass(t *testing.T) {
	onBedrock(t, true)
	c, err := Open("bedrock/claude", os.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	_, err = c.Complete(t.Context(), prompt())
	if e, ok := errors.AsType[*llm.Error](err); !ok || e.Fault != llm.Transient || !strings.Contains(e.Message, "Slow") {
		t.Errorf("got %v", err)
	}
}

func TestVertexRequestsCarryGooglesToken(t *testing.T) {
	url, seen := cloud(t, func(w http.ResponseWriter, events []byte) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = w.Write(events)
	})
	file := t.TempDir() + "/credentials.json"
	const user = `{"type": "authorized_user", "client_id": "c", "client_secret": "s", "refresh_token": "r", `
	_ = os.WriteFile(file, []byte(user+`"token_uri": "`+url+`/token"}`), 0o600)
	for name, value := range map[string]string{
		"GOOGLE_APPLICATION_CREDENTIALS": file, "ANTHROPIC_VERTEX_PROJECT_ID": "shop",
		"CLOUD_ML_REGION": "us-east5", "ANTHROPIC_VERTEX_BASE_URL": url,
	} {
		t.Setenv(name, value)
	}
	askCloud(t, "vertex/claude-sonnet-5-5", seen,
		"/v1/projects/shop/locations/us-east5/publishers/anthropic/models/claude-sonnet-5-5:streamRawPredict",
		"Bearer dummy-access", `"anthropic_version":`, `"stream":true`)
}

// awsEvent writes one message of AWS's event stream.
func awsEvent(w io.Writer, messageType, typeHeader, name string, payload any) {
	m := eventstream.Message{}
	m.Headers.Set(":message-type", eventstream.StringValue(messageType))
	m.Headers.Set(typeHeader, eventstream.StringValue(name))
	m.Payload, _ = json.Marshal(payload)
	_ = eventstream.NewEncoder().Encode(w, m)
}

// onBedrock starts a stand-in for Bedrock. If throttled, its stream ends in an exception.
func onBedrock(t *testing.T, throttled bool) (seen *string) {
	url, seen := cloud(t, func(w http.ResponseWriter, events []byte) {
		w.Header().Set("Content-Type", awsStreamType)
		for line := range bytes.Lines(events) {
			if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
				awsEvent(w, "event", ":event-type", "chunk", map[string][]byte{"bytes": data})
				if throttled {
					awsEvent(w, "exception", ":exception-type", "throttlingException", map[string]string{"message": "Slow down"})
					return
				}
			}
		}
	})
	for name, value := range map[string]string{
		"AWS_REGION": "eu-west-1", "AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy",
		"AWS_SESSION_TOKEN": "", "AWS_PROFILE": "", "AWS_BEARER_TOKEN_BEDROCK": "",
		"AWS_EC2_METADATA_DISABLED": "true", "ANTHROPIC_BEDROCK_BASE_URL": url,
	} {
		t.Setenv(name, value)
	}
	return seen
}
