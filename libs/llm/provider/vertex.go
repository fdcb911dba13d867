package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"golang.org/x/oauth2/google"

	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/wire"
)

// googleCredentials finds credentials once for the process, and keeps them fresh.
var googleCredentials = sync.OnceValues(func() (*google.Credentials, error) {
	return google.FindDefaultCredentials(context.Background(), "https://www.googleapis.com/auth/cloud-platform")
})

func vertexRoute(model string, getenv func(string) string) (route, error) {
	credentials, err := googleCredentials()
	if err != nil {
		const advice = "run gcloud auth application-default login, or set GOOGLE_APPLICATION_CREDENTIALS"
		return route{}, fmt.Errorf("a model on Vertex needs Google credentials; %s: %w", advice, err)
	}
	project := cmp.Or(getenv("ANTHROPIC_VERTEX_PROJECT_ID"), getenv("GOOGLE_CLOUD_PROJECT"), credentials.ProjectID)
	if project == "" {
		return route{}, errors.New("a model on Vertex needs a project: set ANTHROPIC_VERTEX_PROJECT_ID")
	}
	region := cmp.Or(getenv("CLOUD_ML_REGION"), "global")
	base := strings.TrimSuffix(cmp.Or(getenv("ANTHROPIC_VERTEX_BASE_URL"), vertexBase(region)), "/")
	const path = "/v1/projects/%s/locations/%s/publishers/anthropic/models/%s:streamRawPredict"
	return route{
		protocol: wire.Messages,
		url:      base + fmt.Sprintf(path, url.PathEscape(project), url.PathEscape(region), url.PathEscape(model)),
		params: func(req llm.Request) any {
			params := anthropicParams("", req)
			params.Version = anthropicVersion
			return params
		},
		authorize: func(req *http.Request, _ []byte) error {
			token, err := credentials.TokenSource.Token()
			if err != nil {
				return err
			}
			token.SetAuthHeader(req)
			return nil
		},
	}, nil
}

func vertexBase(region string) string {
	switch region {
	case "global":
		return "https://aiplatform.googleapis.com"
	case "us", "eu":
		return "https://aiplatform." + region + ".rep.googleapis.com"
	}
	return "https://" + region + "-aiplatform.googleapis.com"
}
