// Package s3 keeps blobs in an S3-compatible store.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/cenkalti/backoff/v7"

	"github.com/r1/r1/libs/blob"
)

// Bucket is r1's part of a store.
type Bucket struct {
	client       *minio.Client
	name, prefix string
}

// Open takes s3://BUCKET/PREFIX for AWS, or http(s)://HOST/BUCKET/PREFIX for any other store. Without static keys it
// uses the AWS credential chain.
func Open(address string, getenv func(string) string) (*Bucket, error) {
	u, err := url.Parse(address)
	if err != nil || u.User != nil || u.Host == "" ||
		u.Scheme != "s3" && (u.Scheme != "http" && u.Scheme != "https" || len(u.Path) < 2) {
		return nil, errors.New("R1_S3_URL must be s3://BUCKET or https://HOST/BUCKET, " +
			"with the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	endpoint, b := u.Host, &Bucket{}
	b.name, b.prefix, _ = strings.Cut(strings.Trim(u.Path, "/"), "/")
	if u.Scheme == "s3" {
		endpoint, b.name, b.prefix = "s3.amazonaws.com", u.Host, strings.Trim(u.Path, "/")
	}
	id := getenv("AWS_ACCESS_KEY_ID")
	keys := credentials.NewStaticV4(id, getenv("AWS_SECRET_ACCESS_KEY"), getenv("AWS_SESSION_TOKEN"))
	if id == "" { // The last provider covers web identity, container and instance roles.
		keys = credentials.NewChainCredentials([]credentials.Provider{&credentials.FileAWSCredentials{}, &credentials.IAM{}})
	}
	region := cmp.Or(getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION"))
	options := &minio.Options{Creds: keys, Secure: u.Scheme != "http", Region: region, MaxRetries: 6}
	b.client, err = minio.New(endpoint, options)
	return b, err
}

// Prepare makes the bucket if it is not there.
func (b *Bucket) Prepare(ctx context.Context) error {
	exists, err := b.client.BucketExists(ctx, b.name)
	if err == nil && !exists {
		err = b.client.MakeBucket(ctx, b.name, minio.MakeBucketOptions{})
		if minio.ToErrorResponse(err).Code == "BucketAlreadyOwnedByYou" {
			return nil
		}
	}
	return b.wrap(err)
}

// Await returns once these keys can see the bucket, which may be being made.
func (b *Bucket) Await(ctx context.Context) error {
	return patiently(ctx, func() error {
		exists, err := b.client.BucketExists(ctx, b.name)
		if err == nil && !exists {
			err = minio.ErrorResponse{StatusCode: http.StatusNotFound, Message: "it does not exist; make it"}
		}
		return b.wrap(err)
	})
}

// startLimit is how long a store may take to start beside r1.
const startLimit = 5 * time.Minute

func patiently(ctx context.Context, try func() error) error {
	_, err := backoff.Retry(ctx, func() (any, error) { return nil, try() },
		backoff.WithBackOff(backoff.NewConstantBackOff(time.Second)), backoff.WithMaxElapsedTime(startLimit),
		backoff.WithNotify(func(err error, _ time.Duration) {
			slog.WarnContext(ctx, "waiting for the object store", "error", err)
		}))
	return err
}

func (b *Bucket) wrap(err error) error {
	where := fmt.Sprintf("the bucket %s at %s", b.name, b.client.EndpointURL().Host)
	switch answer := minio.ToErrorResponse(err); {
	case err == nil:
		return nil
	// A bucket over its quota is full too, though MinIO answers 400 and Ceph 403.
	case answer.StatusCode == 0 || answer.StatusCode >= 500 || strings.HasSuffix(answer.Code, "QuotaExceeded"):
		return fmt.Errorf("%s %w: %w", where, blob.ErrUnreachable, err)
	}
	return fmt.Errorf("%s: %w", where, err)
}

func (b *Bucket) put(ctx context.Context, key string, content io.Reader, size int64) error {
	options := minio.PutObjectOptions{DisableMultipart: true, DisableContentSha256: size >= inMemory, SendContentMd5: true}
	_, err := b.client.PutObject(ctx, b.name, key, content, size, options)
	return b.wrap(err)
}

// get returns fs.ErrNotExist for an object that is not there.
func (b *Bucket) get(ctx context.Context, key string) (io.ReadCloser, error) {
	object, _, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, key, minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return nil, fs.ErrNotExist
	}
	return object, b.wrap(err)
}
