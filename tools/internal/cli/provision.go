package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/blob/s3"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/services/host/provision"
)

func (a *app) provisionCommand() *cobra.Command {
	return group("provision", "Prepare what services in separate processes need",
		a.secretsCommand(), a.bucketCommand(), a.storePolicyCommand(), durableStoreCommand())
}

func (a *app) secretsCommand() *cobra.Command {
	var o provision.Options
	cmd := command("secrets DIR", 1, "Make each service's key and passwords, and leave those that exist")
	cmd.Flags().BoolVar(&o.StoreKeys, "store-keys", false, "also make keys for an object store, "+
		"and its list of users for versitygw; =false takes them from the services (default: as DIR has it)")
	cmd.Flags().StringToIntVar(&o.Generations, "generation", nil,
		"replace a signing key, once for each higher number, as in `verifier=2`")
	cmd.RunE = action(func(_ context.Context, args []string) error {
		folder := provision.Folder(args[0])
		if !cmd.Flags().Changed("store-keys") {
			o.StoreKeys = folder.HasStoreKeys()
		}
		changed, err := folder.Complete(o)
		if err != nil {
			return err
		}
		if changed == nil {
			return a.say("Every secret was there already.")
		}
		return a.say("Wrote " + text.Some(changed, len(changed)) + ".")
	})
	return cmd
}

func (a *app) bucketCommand() *cobra.Command {
	const short = "Make the bucket at R1_S3_URL, and give the keys of --store-keys their rights to it"
	return leaf("bucket", 0, short, func(ctx context.Context, _ []string) error {
		bucket, err := s3.Open(a.env.Get("R1_S3_URL"), a.env.Get)
		if err != nil {
			return err
		}
		if err := bucket.Grant(ctx, provision.StoreUser); err != nil {
			return err
		}
		return a.say("The bucket is ready.")
	})
}

func (a *app) storePolicyCommand() *cobra.Command {
	const short = "Print the IAM policy that gives a service its rights to the bucket at R1_S3_URL"
	cmd := leaf("iam-policy SERVICE", 1, short, func(_ context.Context, args []string) error {
		bucket, err := s3.Open(a.env.Get("R1_S3_URL"), a.env.Get)
		if err != nil {
			return err
		}
		if !slices.Contains(provision.Services, args[0]) {
			return fmt.Errorf("%q is not a service; they are %v", args[0], provision.Services)
		}
		return a.printJSON(bucket.Policy(args[0]))
	})
	cmd.ValidArgs = provision.Services
	return cmd
}

// durableStoreCommand is what the chart runs beside its bundled object store.
func durableStoreCommand() *cobra.Command {
	return &cobra.Command{
		Use: "durable-store ADDRESS URL DIR", Args: exactly(3),
		Short: "Listen before the object store at URL, and sync its files in DIR before any write is acknowledged",
		RunE: action(func(ctx context.Context, args []string) error {
			store, err := url.Parse(args[1])
			if err != nil || store.Host == "" {
				return fmt.Errorf("%.80q is not a URL; write it like http://127.0.0.1:7071", args[1])
			}
			data, err := os.OpenRoot(args[2])
			if err != nil {
				return err
			}
			defer data.Close()
			listener, err := web.Listen(args[0], "", "")
			if err != nil {
				return err
			}
			slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
			return listener.Serve(ctx, s3.Durable(store, s3.SyncIn(data)), 5*time.Second)
		}),
	}
}
