// Package github is a client for the few calls of GitHub's REST API that r1 makes.
package github

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/r1/r1/libs/text"
)

// Repository is one repository, as OWNER/NAME, on one server.
type Repository struct{ API, Token, Name string }

// User is an account.
type User struct {
	Login string `json:"login"`
}

// Pull is a pull request.
type Pull struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	URL    string `json:"html_url"`
	User   User   `json:"user"`
	Base   Ref    `json:"base"`
	Head   Ref    `json:"head"`
}

// Ref is one side of a pull request.
type Ref struct {
	Branch string `json:"ref"`
	Commit string `json:"sha"`
}

// Review is one person's review of one commit.
type Review struct {
	User   User   `json:"user"`
	State  string `json:"state"`
	Commit string `json:"commit_id"`
	URL    string `json:"html_url"`
}

// Status is a commit status.
type Status struct {
	Context string `json:"context"`
	// State is pending, success, failure or error.
	State       string `json:"state"`
	Description string `json:"description"`
	URL         string `json:"target_url,omitempty"`
}

// OpenPulls lists the open pull requests from a branch, given as OWNER:BRANCH.
func (r Repository) OpenPulls(ctx context.Context, head string) ([]Pull, error) {
	return pages[Pull](ctx, r, "/pulls?state=open&head="+url.QueryEscape(head)+"&")
}

// Reviews lists a pull request's reviews, the oldest first.
func (r Repository) Reviews(ctx context.Context, pull int) ([]Review, error) {
	return pages[Review](ctx, r, fmt.Sprintf("/pulls/%d/reviews?", pull))
}

// CanWrite reports whether a user may push to the repository.
func (r Repository) CanWrite(ctx context.Context, u User) (bool, error) {
	var answer struct{ Permission string }
	err := r.call(ctx, http.MethodGet, "/collaborators/"+url.PathEscape(u.Login)+"/permission", nil, &answer)
	return answer.Permission == "admin" || answer.Permission == "write", err
}

// SetStatus puts a status on a commit.
func (r Repository) SetStatus(ctx context.Context, commit string, s Status) error {
	s.Description = text.Line(s.Description, 140) // GitHub refuses a longer one.
	body, _ := json.Marshal(s)                    // Strings encode.
	return r.call(ctx, http.MethodPost, "/statuses/"+url.PathEscape(commit), body, &struct{}{})
}

func pages[T any](ctx context.Context, r Repository, query string) (all []T, err error) {
	const size = 100
	for n := 1; ; n++ {
		var page []T
		err := r.call(ctx, http.MethodGet, fmt.Sprintf("%sper_page=%d&page=%d", query, size, n), nil, &page)
		all = append(all, page...)
		if err != nil || len(page) < size {
			return all, err
		}
	}
}

func (r Repository) call(ctx context.Context, method, path string, body []byte, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, r.API+"/repos/"+r.Name+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Accept", "application/vnd.github+json")
	req.Header.Set("Content-Type", "application/json")
	if r.Token != "" {
		req.Header.Set("Authorization", "Bearer "+r.Token)
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if res.StatusCode/100 != 2 {
		said, _ := io.ReadAll(io.LimitReader(res.Body, 500))
		return fmt.Errorf("GitHub answered %s %s with %s (%s); check the token's permissions",
			method, path, res.Status, text.Line(string(said), 500))
	}
	return json.NewDecoder(io.LimitReader(res.Body, 64<<20)).Decode(answer)
}

// Proposal is a pull request to be opened.
type Proposal struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	Head  string `json:"head"`
	Base  string `json:"base"`
	Draft bool   `json:"draft"`
}

// DefaultBranch returns its name.
func (r Repository) DefaultBranch(ctx context.Context) (string, error) {
	var answer struct {
		Branch string `json:"default_branch"`
	}
	err := r.call(ctx, http.MethodGet, "", nil, &answer)
	return answer.Branch, err
}

// Propose opens a pull request, or renews the text of the one that is open from its branch.
func (r Repository) Propose(ctx context.Context, p Proposal) (pull Pull, err error) {
	owner, _, _ := strings.Cut(r.Name, "/")
	body, _ := json.Marshal(p) // Strings encode.
	err = r.call(ctx, http.MethodPost, "/pulls", body, &pull)
	if err == nil {
		return pull, nil
	}
	open, _ := r.OpenPulls(ctx, owner+":"+p.Head)
	if len(open) == 0 {
		return pull, err
	}
	body, _ = json.Marshal(struct {
		Body string `json:"body"`
	}{p.Body})
	err = r.call(ctx, http.MethodPatch, fmt.Sprint("/pulls/", open[0].Number), body, &pull)
	return pull, err
}
