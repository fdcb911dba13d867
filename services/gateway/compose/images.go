package compose

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/image"
	"github.com/r1/r1/libs/llm/hosted"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/project/detect"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/shell"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/gateway/grants"
)

// noteAllowedImages lists the images that may be pulled with credentials. It must see the request before the
// repository's defaults join it, since whoever names an image on their own machine has allowed it.
func (b *builder) noteAllowedImages(context.Context) error {
	if b.Spec.Served() {
		b.allowedImages = b.asked.ServerImages
		return nil
	}
	standing, err := grants.Allowed(b.Env, b.Checkout)
	b.allowedImages = slices.Concat(standing.PrivateImages, missionfile.Images(b.asked.Submission))
	return err
}

// setImagesAndChecks pins the mission's images. The checks come with them, since what is detected depends on whether
// there is an image, and a devcontainer's is used only if the checks can start in it.
func (b *builder) setImagesAndChecks(ctx context.Context) (err error) {
	for i, s := range b.Spec.Services {
		if s.Image == "" {
			continue
		}
		if b.Spec.Services[i].Image, err = b.pin(ctx, s.Image); err != nil {
			return fmt.Errorf("the service %s: %w", s.Name, err)
		}
	}
	switch b.asked.Image {
	case "":
		return b.tryDevcontainer(ctx)
	case image.None:
		return b.setChecks(ctx)
	}
	if b.Spec.Image, err = b.pin(ctx, b.asked.Image); err != nil {
		return fmt.Errorf("%w; or pass --image none to use the host's toolchains", err)
	}
	return b.setChecks(ctx)
}

// pin returns an image's name with its digest. On a person's own machine it also pulls the image, so that nothing
// starts without it.
func (b *builder) pin(ctx context.Context, written string) (string, error) {
	name, err := image.Parse(written)
	if err != nil {
		return "", err
	}
	if err := sandbox.RunsImages(b.Isolation); err != nil && b.Isolation.Sandbox != "" {
		return "", err
	}
	for _, allowed := range b.allowedImages { // The grant keeps its spelling, by which a policy knows it.
		if name.Among([]string{allowed}) && !name.Among(b.Spec.PrivateImages) {
			b.Spec.Grants = grant.Join(b.Spec.Grants, contracts.Grants{PrivateImages: []string{allowed}})
		}
	}
	store := b.images()
	pinned, err := store.Pin(ctx, written)
	if err == nil && !b.Spec.Served() {
		err = b.pull(ctx, pinned.Name)
	}
	if err == nil && pinned.Stale {
		b.warn("the registry of %s does not answer, so this uses the image that it had last time", written)
	}
	return pinned.Name, err
}

func (b *builder) images() image.Store {
	store := image.For(b.Spec, b.Cache, b.Env)
	store.OnlyGranted = store.OnlyGranted || b.asked.OnlyServerImages
	return store
}

func (b *builder) pull(ctx context.Context, pinned string) error {
	opened, err := b.images().Open(ctx, pinned, func(arrived, total int64) {
		if b.asked.Pulling != nil {
			b.asked.Pulling(image.Short(pinned), arrived, total)
		}
	})
	if err == nil {
		opened.Close()
	}
	return err
}

// tryDevcontainer uses the devcontainer's image if it can. Otherwise it says why not, and goes on without.
func (b *builder) tryDevcontainer(ctx context.Context) error {
	dev, err := detect.Devcontainer(ctx, b.base)
	if err != nil {
		return err
	}
	if dev.Path == "" {
		return b.setChecks(ctx)
	}
	before := b.Draft
	unfit := b.useDevcontainer(ctx, dev)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if unfit != nil {
		b.Draft = before
		b.warn("%s is left out, and the host's toolchains are used: %v", dev.Path, unfit)
		return b.setChecks(ctx)
	}
	b.warn("the sandbox has the image of %s; pass --image none to use the host's toolchains", dev.Path)
	if dev.LeftOut != nil {
		b.warn("of %s, these are left out: %s", dev.Path, text.Some(dev.LeftOut, 10))
	}
	return nil
}

func (b *builder) useDevcontainer(ctx context.Context, dev detect.Container) (err error) {
	if dev.Unusable != nil {
		return dev.Unusable
	}
	name, err := image.Parse(dev.Image)
	if err != nil {
		return err
	}
	// A gateway cannot tell whether its workers can run the image, so that takes the word of whoever runs them.
	if b.Spec.Served() && (!name.Among(b.allowedImages) || b.asked.FixedSetup) {
		const format = "the server's policy does not provide for its image; ask for it with --image %s"
		return fmt.Errorf(format, text.Word(dev.Image))
	}
	if b.Spec.Image, err = b.pin(ctx, dev.Image); err != nil {
		return err
	}
	if err := b.setChecks(ctx); err != nil || b.Spec.Served() {
		return err
	}
	return b.vetImage(ctx)
}

// vetImage returns an error if the mission's image lacks a shell, or a toolchain that its commands start. A
// devcontainer often gets those from its features.
func (b *builder) vetImage(ctx context.Context) error {
	opened, err := b.images().Open(ctx, b.Spec.Image, func(int64, int64) {})
	if err != nil {
		return err
	}
	defer opened.Close()
	needed := []string{"sh"}
	for _, command := range grants.Commands(contracts.Spec{Setup: b.Spec.Setup, Checks: b.Spec.Checks}) {
		needed = append(needed, slices.DeleteFunc(shell.Programs(command), func(program string) bool {
			return !slices.Contains(ecosystems.All().Toolchain.Chief, program)
		})...)
	}
	if hosted.IsBuiltIn(b.asked.Agent) {
		needed = append(needed, b.asked.Agent)
	}
	system := sandbox.Layout{Image: opened.Root}
	for _, program := range needed {
		holds := func(dir string) bool { return system.Has(filepath.Join(dir, program)) }
		if !slices.ContainsFunc(append(filepath.SplitList(opened.Getenv("PATH")), "/bin"), holds) {
			return fmt.Errorf("its image %s has no %s", image.Short(b.Spec.Image), program)
		}
	}
	return nil
}
