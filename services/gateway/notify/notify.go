// Package notify tells someone that a mission has ended or has a question: by a command, or by a
// webhook that is signed as Standard Webhooks (standardwebhooks.com) describes.
package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text"
)

// Of returns the notice for a mission that has a receipt.
func Of(m contracts.Mission, at time.Time) contracts.Notice {
	n := contracts.Notice{Type: "r1.mission.ended", Timestamp: at.UTC().Format(time.RFC3339), Data: m}
	if m.Status == contracts.NeedsReview || m.Status == contracts.Blocked || m.Status == contracts.OverBudget {
		n.Type = "r1.mission.asked"
	}
	return n
}

func encode(n contracts.Notice) []byte {
	data, _ := json.Marshal(n) // It is plain data.
	return []byte(secret.Mask(string(data)))
}

const commandLimit = time.Minute

// Run gives a notice to a shell command. The mission's text reaches it only as input and variables.
func Run(ctx context.Context, command string, environ []string, n contracts.Notice) error {
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	m, said := n.Data, text.Capture{Limit: 500}
	summary := fmt.Sprintf("r1 %s: %s", m.Status, text.Line(text.FirstLine(m.Goal), 80))
	if len(m.Reasons) > 0 {
		summary += " (" + text.Line(m.Reasons[0], 300) + ")"
	}
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	told := []string{"R1_MISSION=" + m.Mission, "R1_STATUS=" + string(m.Status), "R1_SUMMARY=" + secret.Mask(summary)}
	cmd.Env, cmd.WaitDelay = slices.Concat(environ, told), time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(encode(n)), &said, &said
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) { // It may leave something running.
		return fmt.Errorf("the notify command failed (%w): %s", err, said.String())
	}
	return nil
}

// Webhook is an address, and the key that signs what is sent there.
type Webhook struct {
	url string
	key []byte
}

// NewWebhook reads R1_WEBHOOK_URL and R1_WEBHOOK_SECRET. It returns nil if there is no address.
func NewWebhook(getenv func(string) string) (_ *Webhook, err error) {
	address, key := getenv("R1_WEBHOOK_URL"), strings.TrimSpace(getenv("R1_WEBHOOK_SECRET"))
	if address == "" {
		return nil, nil
	}
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("R1_WEBHOOK_URL must be an http or https URL")
	}
	w := &Webhook{address, []byte(key)}
	if encoded, ok := strings.CutPrefix(key, "whsec_"); ok {
		w.key, err = base64.StdEncoding.DecodeString(encoded)
	}
	if err != nil || len(w.key) == 0 {
		return nil, errors.New("a webhook is signed, so it needs R1_WEBHOOK_SECRET; " +
			"make one with echo whsec_$(openssl rand -base64 32)")
	}
	return w, nil
}

// Send posts the notice of a receipt, and tries again for as long as its patience lasts. Every try has the same ID.
func (w *Webhook) Send(
	ctx context.Context, receipt contracts.Digest, n contracts.Notice, patience time.Duration,
) error {
	id, body := "msg_"+strings.TrimPrefix(string(receipt), "sha256:"), encode(n)
	for began, wait := time.Now(), 250*time.Millisecond; ; wait *= 2 {
		again, err := w.post(ctx, id, body)
		if !again || time.Since(began)+wait > patience {
			return err
		}
		if clock.Pause(ctx, wait) != nil {
			return err
		}
	}
}

var sender = http.Client{
	Timeout:       15 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (w *Webhook) post(ctx context.Context, id string, body []byte) (again bool, _ error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return false, err
	}
	now, mac := strconv.FormatInt(time.Now().Unix(), 10), hmac.New(sha256.New, w.key)
	fmt.Fprintf(mac, "%s.%s.%s", id, now, body)
	req.Header = http.Header{
		"Content-Type": {"application/json"}, "Webhook-Id": {id}, "Webhook-Timestamp": {now},
		"Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))},
	}
	resp, err := sender.Do(req)
	if err != nil {
		cause := errors.Unwrap(err) // The rest of the error is the address, which may be a secret.
		return true, fmt.Errorf("the webhook was not delivered: %w", cause)
	}
	resp.Body.Close()
	if resp.StatusCode/100 == 2 {
		return false, nil
	}
	mayPass := resp.StatusCode >= 500 || resp.StatusCode == http.StatusTooManyRequests
	return mayPass, errors.New("the webhook answered " + resp.Status)
}
