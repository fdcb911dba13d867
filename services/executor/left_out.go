package executor

import (
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
)

// remedies tell an executor what it can do about each kind of omission.
var remedies = map[contracts.Omission]string{
	contracts.OmittedCompiled: "If one belongs in the result, name it in .gitignore on a line such " +
		"as !testdata/sample.elf.",
	contracts.OmittedLarge: "Make it smaller, or have the code that needs it generate it.",
	contracts.OmittedSubmodule: "A submodule is another repository. Undo that, and make the change " +
		"outside it, or call blocked.",
	contracts.OmittedToolFolder: "Move any work of yours out of that folder, or the tool's files out of yours.",
	contracts.OmittedSetup:      "Put any work of yours elsewhere, or change what setup makes it from.",
	contracts.OmittedIgnored: "If it belongs in the result, move it, or name it in .gitignore on a " +
		"line that starts with !.",
	contracts.OmittedFiltered: "r1 cannot encrypt, and will not commit it in plain text. Undo that, " +
		"or call blocked so that a person can write it.",
	contracts.OmittedCredential: "Read it from the environment or the granted file, or have git ignore the copy.",
	contracts.OmittedUnreadable: "Make it readable with chmod.",
	contracts.OmittedName:       "Rename it.",
}

// omissions follows what an attempt's snapshots leave out.
type omissions struct {
	// earlier were in a workspace that is gone, and so stay lost unless they are written again.
	earlier []contracts.LeftOut
	// told have been shown to the executor, and queried have also held up a claim.
	told, queried []contracts.LeftOut
}

// leftOut lists what the workspace has and its latest snapshot lacks, in the form that events carry.
func (a *assignment) leftOut(thorough bool) []contracts.LeftOut {
	all := a.space.Tracker.LeftOut(thorough)
	for i := range all {
		all[i].Path = text.Line(a.Blobs.Held.RedactText(strings.ToValidUTF8(all[i].Path, "?")), 300)
	}
	return all
}

// allLeftOut adds to the workspace's omissions those of the task's earlier ones.
func (a *assignment) allLeftOut(now []contracts.LeftOut) []contracts.LeftOut {
	all := slices.Clone(now)
	for _, old := range a.omissions.earlier {
		again := slices.ContainsFunc(now, func(left contracts.LeftOut) bool { return left.Path == old.Path })
		if !again && !a.space.Tracker.Changes(old.Path) {
			all = append(all, old)
		}
	}
	return mission.ShortenLeftOut(all)
}

// newsOfOmissions returns what to tell the executor after a step, and the list to log if that has changed.
func (a *assignment) newsOfOmissions() (news string, changed []contracts.LeftOut) {
	now := a.leftOut(false)
	if fresh := without(now, a.omissions.told); len(fresh) > 0 {
		news = "\n[" + explainOmissions(fresh) + "]"
	}
	if a.State().Spec.Agent == nil { // Another agent program never sees what a step returns.
		a.omissions.told = now
	}
	if all := a.allLeftOut(now); !slices.Equal(all, a.State().Task(a.Task).LeftOut) {
		changed = all
	}
	return news, changed
}

// queryOmissions holds up a claim once for lost source, or for a file that the executor has not heard of.
// A credential holds it up for as long as it is there.
func (a *assignment) queryOmissions() string {
	now := a.leftOut(true)
	open := slices.DeleteFunc(slices.Clone(now), func(left contracts.LeftOut) bool {
		known := slices.Contains(a.omissions.told, left) || strings.HasSuffix(left.Path, "/")
		return left.Why != contracts.OmittedCredential &&
			(slices.Contains(a.omissions.queried, left) || known && !left.Source)
	})
	if len(open) == 0 {
		return ""
	}
	a.omissions.queried = now
	why := "Not submitted. " + explainOmissions(open)
	if slices.ContainsFunc(open, func(left contracts.LeftOut) bool { return left.Why == contracts.OmittedCredential }) {
		return why
	}
	return why + " If you submit again as it is, the result will say what it lacks, and lost source " +
		"will keep it from being verified."
}

func without(all, some []contracts.LeftOut) []contracts.LeftOut {
	known := map[contracts.LeftOut]bool{}
	for _, left := range some {
		known[left] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(left contracts.LeftOut) bool { return known[left] })
}

// explainOmissions names what is left out, and says what to do about it. Credentials come first, since they stop a
// claim.
func explainOmissions(all []contracts.LeftOut) string {
	var withheld, named, advice, sentences []string
	for _, left := range all {
		if left.Why == contracts.OmittedCredential {
			withheld = append(withheld, left.Path)
		} else {
			named = append(named, mission.DescribeLeftOut(left))
		}
		if !slices.Contains(advice, remedies[left.Why]) {
			advice = append(advice, remedies[left.Why])
		}
	}
	if withheld != nil {
		sentences = append(sentences, "Left out of the result for holding a credential: "+text.Some(withheld, 5)+".")
	}
	if named != nil {
		sentences = append(sentences, "Left out, so it will not be part of the result: "+text.Some(named, 8)+".")
	}
	return strings.Join(append(sentences, advice...), " ")
}
