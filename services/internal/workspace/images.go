package workspace

import (
	"context"
	"fmt"

	"github.com/r1/r1/libs/image"
	"github.com/r1/r1/libs/sandbox"
)

// image returns one of the mission's images, which the pool then holds until it is closed.
func (p *Pool) image(ctx context.Context, name string) (*image.Image, error) {
	p.pulling.Lock()
	defer p.pulling.Unlock()
	if held := p.images[name]; held != nil {
		return held, nil
	}
	var pull *activity
	opened, err := p.Images.Open(ctx, name, func(arrived, total int64) {
		if pull == nil {
			pull = begin(ctx, "pull "+image.Short(name))
		}
		fmt.Fprintln(pull, image.Share(arrived, total))
	})
	if pull != nil {
		pull.end()
	}
	if err == nil {
		p.images[name] = opened
	}
	return opened, err
}

// chooseSystem gives a workspace its programs: those of the mission's image, or else this machine's.
func (w *Workspace) chooseSystem(ctx context.Context) error {
	p := w.pool
	w.tools = p.Host
	if p.Spec.Image == "" {
		return nil
	}
	root, err := p.image(ctx, p.Spec.Image)
	if err != nil {
		return err
	}
	w.tools = p.Host.Within(root.Env)
	w.Host.Image = root.Root
	w.spec.Image = &sandbox.Image{Root: root.Root, Aliases: p.serviceNames()}
	return nil
}

func (p *Pool) serviceNames() (names []string) {
	for _, s := range p.Spec.Services {
		names = append(names, s.Name)
	}
	return names
}
