package provider

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/wire"
)

// awsConfig finds credentials once for the process, and keeps them fresh.
var awsConfig = sync.OnceValues(func() (aws.Config, error) { return config.LoadDefaultConfig(context.Background()) })

func bedrockRoute(model string, getenv func(string) string) (route, error) {
	cfg, err := awsConfig()
	if err != nil {
		return route{}, fmt.Errorf("cannot read your AWS settings: %w", err)
	}
	if cfg.Region == "" {
		return route{}, errors.New("a model on Bedrock needs a region: set AWS_REGION")
	}
	base := cmp.Or(getenv("ANTHROPIC_BEDROCK_BASE_URL"), "https://bedrock-runtime."+cfg.Region+".amazonaws.com")
	return route{
		protocol: wire.Messages,
		url:      strings.TrimSuffix(base, "/") + "/model/" + url.PathEscape(model) + "/invoke-with-response-stream",
		params: func(req llm.Request) any {
			params := anthropicParams("", req)
			params.Version, params.Stream = anthropicVersion, false // The URL asks for a stream.
			return params
		},
		authorize: func(req *http.Request, body []byte) error {
			if token := getenv("AWS_BEARER_TOKEN_BEDROCK"); token != "" {
				req.Header.Set("Authorization", "Bearer "+token)
				return nil
			}
			credentials, err := cfg.Credentials.Retrieve(req.Context())
			if err != nil {
				return err
			}
			sum := sha256.Sum256(body)
			hash := hex.EncodeToString(sum[:])
			return sigv4.NewSigner().SignHTTP(req.Context(), credentials, req, hash, "bedrock", cfg.Region, time.Now())
		},
	}, nil
}

const awsStreamType = "application/vnd.amazon.eventstream"

// awsStream reads AWS's binary event stream as the server-sent events that it carries.
type awsStream struct {
	io.ReadCloser
	pending bytes.Buffer
}

func (s *awsStream) Read(p []byte) (int, error) {
	for s.pending.Len() == 0 {
		message, err := eventstream.NewDecoder().Decode(s.ReadCloser, nil)
		if err != nil {
			return 0, err
		}
		if err := s.translate(message); err != nil {
			return 0, err
		}
	}
	return s.pending.Read(p)
}

func (s *awsStream) translate(message eventstream.Message) error {
	header := func(name string) string {
		if value := message.Headers.Get(name); value != nil {
			return value.String()
		}
		return ""
	}
	var payload struct {
		Bytes   []byte
		Message string
	}
	err := json.Unmarshal(message.Payload, &payload)
	switch {
	case header(":message-type") != "event":
		kind := cmp.Or(header(":exception-type"), header(":error-code"), "UnknownError")
		said, _ := json.Marshal(cmp.Or(payload.Message, header(":error-message"), kind)) // A string encodes.
		fmt.Fprintf(&s.pending, "event: error\ndata: {\"message\":%s}\n\n", said)
	case header(":event-type") == "chunk":
		fmt.Fprintf(&s.pending, "data: %s\n\n", bytes.ReplaceAll(payload.Bytes, []byte("\n"), nil))
		return err
	}
	return nil
}
