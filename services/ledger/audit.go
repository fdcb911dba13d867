package ledger

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/evidence/audit"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/result"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/ledger/head"
)

// Audit checks everything that is stored, and the copies of receipts in a folder.
func (s Store) Audit(ctx context.Context, receiptsDir string) (audit.Report, error) {
	loss := s.Loss(ctx)
	if loss != nil && !head.IsLoss(loss) {
		return audit.Report{}, loss
	}
	copies, _ := os.ReadDir(receiptsDir) // There may be none. One that comes during the scan is not judged by it.
	auditor := &audit.Auditor{Trust: s.Trust, Blobs: s.Blobs}
	err := s.Bus.Scan(ctx, func(r bus.Record) error {
		auditor.Add(ctx, r)
		return nil
	})
	if err != nil {
		return audit.Report{}, err
	}
	altered := auditCopies(auditor, receiptsDir, copies)
	report := auditor.Finish(ctx)
	if loss != nil {
		report.Damage = append(report.Damage, audit.Damage{Problem: loss.Error()})
	}
	report.Damage = slices.Concat(report.Damage, s.auditUnnamed(ctx, auditor), altered)
	return report, nil
}

// auditCopies shows an auditor the copies of receipts, and returns those that no longer match their names.
func auditCopies(auditor *audit.Auditor, dir string, copies []os.DirEntry) (altered []audit.Damage) {
	for _, file := range copies {
		name := result.ReceiptName.FindStringSubmatch(file.Name())
		if name == nil {
			continue
		}
		path := filepath.Join(dir, file.Name())
		data, _ := os.ReadFile(path) // What cannot be read matches no digest.
		if strings.HasPrefix(contracts.DigestOf(data).Hex(), name[1]) {
			auditor.Copy(file.Name(), data)
			continue
		}
		problem := path + " is not the receipt that was sealed; delete it, and r1 status writes it again"
		altered = append(altered, audit.Damage{Problem: problem})
	}
	return altered
}

// auditUnnamed checks the blobs that no event names, since one may name them later.
func (s Store) auditUnnamed(ctx context.Context, auditor *audit.Auditor) (damage []audit.Damage) {
	for _, keeper := range s.Keepers {
		_ = keeper.Each(ctx, func(item blob.Item) error { // A store that cannot be listed has failed the audit already.
			if auditor.Names(item.Digest) {
				return nil
			}
			if err := (blob.Store{Backend: keeper}).Check(ctx, item.Digest); err != nil {
				damage = append(damage, audit.Damage{Problem: err.Error()})
			}
			return nil
		})
	}
	return damage
}

// AcceptLoss puts the damage that an audit has found on the record, so that the ledger writes again.
func (s Store) AcceptLoss(ctx context.Context, damage []audit.Damage, reason string) (err error) {
	var lines strings.Builder
	for _, d := range damage {
		lines.WriteString(d.Line())
	}
	accepted := contracts.LossAccepted{By: s.Operator, Reason: text.Line(s.Blobs.Held.RedactText(reason), 2000)}
	if accepted.Damage, err = s.Blobs.PutText(ctx, lines.String()); err != nil {
		return err
	}
	return s.Note(ctx, accepted)
}
