package cli

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/narrate"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text"
)

// exportFlags name the files that a report is also written to.
type exportFlags struct{ markdown, junit, sarif string }

func (e *exportFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&e.markdown, "markdown", "", "write a summary for a pull request to this `file`")
	flags.StringVar(&e.junit, "junit", "", "write the checks and findings as JUnit XML to this `file`")
	flags.StringVar(&e.sarif, "sarif", "", "write the findings as SARIF 2.1.0 to this `file`")
}

func (e *exportFlags) write(r report) error {
	var errs []error
	export := func(path string, render func() ([]byte, error)) {
		if path == "" {
			return
		}
		data, err := render()
		if err == nil {
			err = os.WriteFile(path, []byte(secret.Mask(string(data))), 0o644)
		}
		if err != nil {
			const format = "mission %s is %s, but its report was not written (%w); r1 status %[1]s can write it again"
			errs = append(errs, fmt.Errorf(format, r.Mission.Mission, r.Status, err))
		}
	}
	export(e.markdown, r.markdown)
	export(e.junit, r.junit)
	export(e.sarif, r.sarif)
	return errors.Join(errs...)
}

var backticks = regexp.MustCompile("`+")

// literal returns a code span, inside which no text can become a link, a mention or markup.
func literal(s string) string {
	s, fence := text.Line(s, maxProofLine), "`"
	for _, run := range backticks.FindAllString(s, -1) {
		fence = max(fence, run+"`")
	}
	return fence + " " + s + " " + fence
}

func (r report) markdown() ([]byte, error) {
	status := strings.ReplaceAll(string(r.Status), "_", " ")
	out := fmt.Appendf(nil, "### r1: %s\n\n%s\n", status, literal(text.FirstLine(r.Goal)))
	if proof := narrate.RestsOn(r.Mission); proof != "" {
		out = fmt.Appendf(out, "\n**Rests on:** %s\n", literal(proof))
	}
	for _, caveat := range narrate.Caveats(r.Proof) {
		out = fmt.Appendf(out, "\n**The executor's caveat:** %s\n", literal(caveat[1]))
	}
	for _, left := range narrate.LeftOut(r.Proof) {
		out = fmt.Appendf(out, "\n**Left out:** %s\n", literal(left[1]))
	}
	if len(r.Reasons) > 0 {
		out = append(out, '\n')
	}
	for _, reason := range r.Reasons {
		out = fmt.Appendf(out, "- %s\n", literal(reason))
	}
	if remedy := narrate.Remedy(r.Mission); remedy != "" {
		out = fmt.Appendf(out, "\n%s\n", remedy)
	}
	cell := func(s string) string {
		return strings.ReplaceAll(literal(strings.ReplaceAll(s, `\|`, `\ |`)), "|", `\|`)
	}
	out = append(out, "\n| Claimed | Verified |\n|---|---|\n"...)
	for _, claim := range narrate.Claims(r.Mission) {
		out = fmt.Appendf(out, "| %s | %s |\n", cell(claim[0]), cell(claim[1]))
	}
	out = append(out, '\n')
	for _, row := range r.rows() {
		if row[0] == "note" || row[0] == "review" {
			out = fmt.Appendf(out, "- %s: %s\n", row[0], literal(row[1]))
		}
	}
	out = fmt.Appendf(out, "- judged `%.12s` against `%.12s`, as mission `%s`\n", r.Commit, r.Base, r.Mission.Mission)
	return out, nil
}

func (r report) junit() ([]byte, error) {
	type failure struct {
		Message string `xml:"message,attr"`
		Type    string `xml:"type,attr"`
	}
	type testcase struct {
		Name    string   `xml:"name,attr"`
		Class   string   `xml:"classname,attr"`
		File    string   `xml:"file,attr,omitempty"`
		Time    float64  `xml:"time,attr"`
		Failure *failure `xml:"failure"`
	}
	var suite struct {
		XMLName  xml.Name   `xml:"testsuite"`
		Name     string     `xml:"name,attr"`
		Tests    int        `xml:"tests,attr"`
		Failures int        `xml:"failures,attr"`
		Cases    []testcase `xml:"testcase"`
	}
	add := func(c testcase, failed bool, message, kind string) {
		suite.Tests++
		if failed {
			c.Failure = &failure{message, kind}
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, c)
	}
	suite.Name = "r1"
	unverified := r.Status != contracts.Verified
	whole := testcase{Name: "the change is verified", Class: "r1", Time: r.Seconds}
	add(whole, unverified, strings.Join(r.Reasons, "\n"), string(r.Status))
	for _, c := range r.Checks {
		if c.Result != nil {
			check := testcase{Name: mission.DescribeCheck(c.Check), Class: "r1.check", Time: c.Result.Seconds}
			add(check, !c.Result.Passed && !c.Advisory, narrate.Verified(c), "check")
		}
	}
	for _, f := range r.Findings {
		if f.Severity != contracts.Pass {
			finding := testcase{Name: text.Line(f.Message, 200), Class: "r1." + f.Rule, File: f.File}
			add(finding, unverified, mission.Describe(f), string(f.Severity))
		}
	}
	data, err := xml.MarshalIndent(suite, "  ", "  ")
	return fmt.Appendf(nil, "%s<testsuites>\n%s\n</testsuites>\n", xml.Header, data), err
}

type sarifResult struct {
	RuleID  string `json:"ruleId"`
	Level   string `json:"level"`
	Message struct {
		Text string `json:"text"`
	} `json:"message"`
	Locations [1]struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	} `json:"locations"`
}

// findingsByLine returns the findings, with one for each line that no test runs. A verdict has room for only a few,
// each of which stands for many lines.
func (r report) findingsByLine() []contracts.Finding {
	if r.Proof == nil || len(r.Proof.NotRun) == 0 {
		return r.Findings
	}
	findings := slices.DeleteFunc(slices.Clone(r.Findings), func(f contracts.Finding) bool {
		place := contracts.Place{File: f.File, Line: f.Line}
		return f.Rule == contracts.RuleNotRun && slices.Contains(r.Proof.NotRun, place)
	})
	for _, place := range r.Proof.NotRun {
		findings = append(findings, contracts.Finding{
			Rule:     contracts.RuleNotRun,
			Severity: contracts.Review,
			Message:  "no passing test runs this changed line",
			File:     place.File,
			Line:     place.Line,
		})
	}
	return findings
}

func (r report) sarif() ([]byte, error) {
	var run struct {
		Tool struct {
			Driver struct {
				Name string `json:"name"`
				URI  string `json:"informationUri"`
			} `json:"driver"`
		} `json:"tool"`
		Results []sarifResult `json:"results"`
	}
	run.Tool.Driver.Name = "r1"
	run.Tool.Driver.URI = "https://github.com/r1/r1"
	run.Results = []sarifResult{}
	levels := map[contracts.Result]string{contracts.Refuse: "error", contracts.Review: "warning", contracts.Pass: "note"}
	noLinks := strings.NewReplacer("[", `\[`, "]", `\]`)
	for _, f := range r.findingsByLine() {
		result := sarifResult{RuleID: f.Rule, Level: levels[f.Severity]}
		result.Message.Text = noLinks.Replace(f.Message)
		place := &result.Locations[0].Physical // GitHub drops a result that has none.
		place.Artifact.URI = (&url.URL{Path: cmp.Or(f.File, ".")}).String()
		place.Region.StartLine = max(1, f.Line)
		run.Results = append(run.Results, result)
	}
	return json.MarshalIndent(struct {
		Schema  string `json:"$schema"`
		Version string `json:"version"`
		Runs    []any  `json:"runs"`
	}{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []any{run}}, "", "  ")
}
