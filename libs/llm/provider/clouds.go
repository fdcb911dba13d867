package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/vertex"
	"github.com/aws/aws-sdk-go-v2/config"
	"golang.org/x/oauth2/google"
)

// The clouds' own libraries find credentials, and keep them fresh, once for the process.
var (
	onBedrock = sync.OnceValues(func() (option.RequestOption, error) {
		cfg, err := config.LoadDefaultConfig(context.Background())
		if err != nil {
			return nil, fmt.Errorf("cannot read your AWS settings: %w", err)
		}
		if cfg.Region == "" {
			return nil, errors.New("a model on Bedrock needs a region: set AWS_REGION")
		}
		return bedrock.WithConfig(cfg), nil
	})
	googleCredentials = sync.OnceValues(func() (*google.Credentials, error) {
		return google.FindDefaultCredentials(context.Background(), "https://www.googleapis.com/auth/cloud-platform")
	})
)

func onVertex(getenv func(string) string) (option.RequestOption, error) {
	credentials, err := googleCredentials()
	if err != nil {
		return nil, fmt.Errorf("a model on Vertex needs Google credentials; run gcloud auth application-default login, or set GOOGLE_APPLICATION_CREDENTIALS: %w", err)
	}
	project := cmp.Or(getenv("ANTHROPIC_VERTEX_PROJECT_ID"), getenv("GOOGLE_CLOUD_PROJECT"), credentials.ProjectID)
	if project == "" {
		return nil, errors.New("a model on Vertex needs a project: set ANTHROPIC_VERTEX_PROJECT_ID")
	}
	with := vertex.WithCredentials(context.Background(), cmp.Or(getenv("CLOUD_ML_REGION"), "global"), project, credentials)
	if base := getenv("ANTHROPIC_VERTEX_BASE_URL"); base != "" {
		with = option.Join(with, option.WithBaseURL(base))
	}
	return with, nil
}
