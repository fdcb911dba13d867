package ci

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Pipeline is the path of a GitLab pipeline.
const Pipeline = ".gitlab-ci.yml"

// gitlabJob is a job, a template for some, or what the whole pipeline sets.
type gitlabJob struct {
	Extends, Script, Stage, When values
	Before                       values `yaml:"before_script"`
	MayFail                      values `yaml:"allow_failure"`
	Image                        either[named]
	Services                     []either[named]
	Variables                    variables
}

type named struct{ Name string }

func nameOf(e either[named]) string { return cmp.Or(e.Full.Name, e.Short.one()) }

type pipeline struct {
	// all is what every job starts from.
	all  gitlabJob
	jobs map[string]either[gitlabJob]
	// files gives the file of each job.
	files map[string]string
}

// maxNesting bounds includes, templates and scripts that refer to one another.
const maxNesting = 4

func readGitLab(files Files) (jobs []Job) {
	p := pipeline{jobs: map[string]either[gitlabJob]{}, files: map[string]string{}}
	p.include(files, Pipeline, 0)
	for _, name := range slices.Sorted(maps.Keys(p.jobs)) {
		written := p.resolve(name, 0).over(p.jobs["default"].Full.over(p.all))
		if strings.HasPrefix(name, ".") || !written.counts() {
			continue
		}
		job := Job{File: p.files[name], Name: name, Image: nameOf(written.Image)}
		for _, service := range written.Services {
			job.Services = append(job.Services, nameOf(service))
		}
		script := strings.Join(slices.Concat(written.Before, written.Script), "\n")
		job.Commands = Parse(files, script, ".", environ(written.Variables))
		jobs = append(jobs, job)
	}
	return jobs
}

// include reads a file, after the files of the repository that it includes.
func (p *pipeline) include(files Files, file string, depth int) {
	content := files.Read(file)
	type local struct{ Local string }
	var list struct{ Include []either[local] }
	var single struct{ Include either[local] }
	decode(content, &list)
	decode(content, &single)
	for _, entry := range append(list.Include, single.Include) {
		name := strings.TrimPrefix(cmp.Or(entry.Full.Local, entry.Short.one()), "/")
		if name != "" && depth < maxNesting && p.files[name] == "" {
			p.files[name] = name // This keeps it from being read again.
			p.include(files, name, depth+1)
		}
	}
	var all gitlabJob
	var jobs map[string]either[gitlabJob]
	decode(content, &all)
	decode(content, &jobs)
	p.all = all.over(p.all)
	for name, job := range jobs {
		p.jobs[name] = job
		p.files[name] = file
	}
}

// maxTemplates is the most that one job is taken to extend.
const maxTemplates = 6

// resolve returns a job with what it takes from its templates.
func (p *pipeline) resolve(name string, depth int) gitlabJob {
	job := p.jobs[name].Full
	if depth == maxNesting {
		return job
	}
	for _, template := range slices.Backward(job.Extends[:min(len(job.Extends), maxTemplates)]) {
		job = job.over(p.resolve(template, depth+1))
	}
	return job
}

// over fills in what a job leaves out from another.
func (j gitlabJob) over(under gitlabJob) gitlabJob {
	j.Script = orElse(j.Script, under.Script)
	j.Before = orElse(j.Before, under.Before)
	j.Stage = orElse(j.Stage, under.Stage)
	j.When = orElse(j.When, under.When)
	j.MayFail = orElse(j.MayFail, under.MayFail)
	j.Services = orElse(j.Services, under.Services)
	if nameOf(j.Image) == "" {
		j.Image = under.Image
	}
	merged := map[string]values{}
	maps.Copy(merged, under.Variables.Full)
	maps.Copy(merged, j.Variables.Full)
	j.Variables.Full = merged
	return j
}

func orElse[S ~[]E, E any](own, other S) S {
	if own == nil {
		return other
	}
	return own
}

func (j gitlabJob) counts() bool {
	isRelease := slices.Contains([]string{"deploy", "release", "publish"}, j.Stage.one())
	return j.Script != nil && !isRelease && j.MayFail.one() != "true" && j.When.one() != "manual"
}
