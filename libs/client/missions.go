package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"

	"github.com/r1/r1/contracts"
)

// SubmitOptions go with a submission.
type SubmitOptions struct {
	// Bundle is a git bundle, for a submission whose source has no URL.
	Bundle io.ReadSeeker
	// Key makes a later call with the same key return the same mission. Without one, only this call's own repeats do.
	Key string
}

// Submit starts a mission.
func (c *Client) Submit(ctx context.Context, s contracts.Submission, o SubmitOptions) (contracts.Mission, error) {
	data, err := json.Marshal(s)
	if err != nil {
		return contracts.Mission{}, err
	}
	header := http.Header{"Content-Type": {"application/json"}, "Idempotency-Key": {cmp.Or(o.Key, rand.Text())}}
	body := func() (io.Reader, error) { return bytes.NewReader(data), nil }
	if o.Bundle != nil {
		var frame bytes.Buffer // Writing to it cannot fail.
		form := multipart.NewWriter(&frame)
		_ = form.WriteField("mission", string(data))
		_, _ = form.CreateFormFile("bundle", "source.bundle")
		start := frame.Len()
		_ = form.Close()
		header.Set("Content-Type", form.FormDataContentType())
		header.Set("Expect", "100-continue") // A refusal then comes before the upload.
		body = func() (io.Reader, error) {
			_, err := o.Bundle.Seek(0, io.SeekStart)
			return io.MultiReader(bytes.NewReader(frame.Bytes()[:start]), o.Bundle, bytes.NewReader(frame.Bytes()[start:])), err
		}
	}
	return fetch[contracts.Mission](ctx, c, request{http.MethodPost, "/v1/missions", header, body})
}

// Filter picks from a list. A zero field picks all.
type Filter struct {
	// Prefix is the start of a mission's ID.
	Prefix, Project, By, Repository string
	Status                          contracts.Status
	// After is the Next of the page before.
	After string
	Limit int
}

func (f Filter) query() string {
	q := url.Values{}
	for key, value := range map[string]string{
		"prefix": f.Prefix, "project": f.Project, "by": f.By, "repository": f.Repository,
		"status": string(f.Status), "after": f.After,
	} {
		if value != "" {
			q.Set(key, value)
		}
	}
	if f.Limit > 0 {
		q.Set("limit", strconv.Itoa(f.Limit))
	}
	return q.Encode()
}

// Missions returns a page of the missions that the token may see.
func (c *Client) Missions(ctx context.Context, f Filter) (contracts.MissionPage, error) {
	return get[contracts.MissionPage](ctx, c, "/v1/missions?"+f.query())
}

// Receipts returns a page of those missions' receipts.
func (c *Client) Receipts(ctx context.Context, f Filter) (contracts.ReceiptPage, error) {
	return get[contracts.ReceiptPage](ctx, c, "/v1/receipts?"+f.query())
}

func missionPath(id string) string { return "/v1/missions/" + url.PathEscape(id) }

// Mission returns where a mission stands.
func (c *Client) Mission(ctx context.Context, id string) (contracts.Mission, error) {
	return get[contracts.Mission](ctx, c, missionPath(id))
}

// Pause stops a mission and its clock.
func (c *Client) Pause(ctx context.Context, id string) (contracts.Mission, error) {
	return post[contracts.Mission](ctx, c, missionPath(id)+"/pause", struct{}{})
}

// Resume continues a mission, under any new limits.
func (c *Client) Resume(ctx context.Context, id string, limits contracts.Limits) (contracts.Mission, error) {
	return post[contracts.Mission](ctx, c, missionPath(id)+"/resume", limits)
}

// Answer is Resume with a word for an agent that was blocked.
func (c *Client) Answer(ctx context.Context, id string, r contracts.Resumption) (contracts.Mission, error) {
	return post[contracts.Mission](ctx, c, missionPath(id)+"/resume", r)
}

// Steer tells a mission's agents something, from their next turn.
func (c *Client) Steer(ctx context.Context, id string, s contracts.Steering) (contracts.Mission, error) {
	return post[contracts.Mission](ctx, c, missionPath(id)+"/steer", s)
}

// EditPlan replaces the plan of a mission that is not running.
func (c *Client) EditPlan(ctx context.Context, id string, p contracts.PlanRequest) (contracts.Mission, error) {
	return exchange[contracts.Mission](ctx, c, http.MethodPut, missionPath(id)+"/plan", p)
}

// Cancel ends a mission for good.
func (c *Client) Cancel(ctx context.Context, id string) (contracts.Mission, error) {
	return post[contracts.Mission](ctx, c, missionPath(id)+"/cancel", struct{}{})
}

// Approve accepts a mission that needs review.
func (c *Client) Approve(ctx context.Context, id string, d contracts.Decision) (contracts.Mission, error) {
	return post[contracts.Mission](ctx, c, missionPath(id)+"/approve", d)
}

// Reject turns down a mission that needs review.
func (c *Client) Reject(ctx context.Context, id string, d contracts.Decision) (contracts.Mission, error) {
	return post[contracts.Mission](ctx, c, missionPath(id)+"/reject", d)
}

// Receipt returns a mission's latest receipt, which package receipt checks.
func (c *Client) Receipt(ctx context.Context, id string) (io.ReadCloser, error) {
	return c.open(ctx, missionPath(id)+"/receipt")
}

// Evidence returns a bundle of a mission's receipt, log and blobs, for an auditor.
func (c *Client) Evidence(ctx context.Context, id string) (io.ReadCloser, error) {
	return c.open(ctx, missionPath(id)+"/evidence.tar.gz")
}

// Branch returns a git bundle of an ended mission's branches. Fetching from it needs the mission's base commit.
func (c *Client) Branch(ctx context.Context, id string) (io.ReadCloser, error) {
	return c.open(ctx, missionPath(id)+"/branch.bundle")
}

// Blob returns a blob that one of a mission's events names.
func (c *Client) Blob(ctx context.Context, id string, d contracts.Digest) (io.ReadCloser, error) {
	return c.open(ctx, missionPath(id)+"/blobs/"+url.PathEscape(string(d)))
}
