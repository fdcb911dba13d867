package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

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
