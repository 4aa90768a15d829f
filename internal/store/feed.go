package store

import (
	"cmp"
	"context"
	"slices"
)

// A Position is a place in the feed of changes.
type Position struct{ message, approval int64 }

// A Change is something said, or an approval that was opened or has ended.
type Change struct {
	Said     *Said
	Approval *Approval
	Resolved bool

	id    int64
	after int64 // the last message before it, or itself
}

// Present returns the position after all that has happened.
func (s *Store) Present(ctx context.Context) (at Position, err error) {
	// Approvals come first: every message that one of them follows is then within reach.
	last, err := allOf(ctx, s, approvalTables, scalar[int64], "SELECT coalesce(max(id), 0) FROM hermes_approval_events")
	if err != nil {
		return at, err
	}
	if len(last) > 0 {
		at.approval = last[0]
	}
	at.message, err = one(ctx, s, scalar[int64], "SELECT coalesce(max(id), 0) FROM messages")
	return at, err
}

// Changes returns what has happened since a position, in order, and moves the
// position on. It reports whether more is waiting.
func (s *Store) Changes(ctx context.Context, at *Position) (changes []Change, more bool, err error) {
	const batch = 1000
	present, err := s.Present(ctx)
	if err != nil {
		return nil, false, err
	}
	next := Position{max(min(present.message, at.message+batch), at.message), at.approval}
	if next.message > at.message {
		said, err := all(ctx, s, scanSaid, selectSaid+"WHERE m.id > ? AND m.id <= ? AND "+spoken("m")+" ORDER BY m.id", at.message, next.message)
		if err != nil {
			return nil, false, err
		}
		for i := range said {
			changes = append(changes, Change{Said: &said[i], after: said[i].ID})
		}
	}
	if present.approval > at.approval {
		approvals, err := all(ctx, s, scanApprovalChange, "SELECT "+approvalColumns+`, e.id, e.resolved, e.after_message
			FROM hermes_approval_events e JOIN hermes_approvals a ON a.seq = e.approval WHERE e.id > ? AND e.id <= ? ORDER BY e.id`, at.approval, present.approval)
		if err != nil {
			return nil, false, err
		}
		for _, change := range approvals {
			if change.after > next.message && next.message < present.message {
				break
			}
			changes, next.approval = append(changes, change), change.id
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(a.after, b.after) })
	*at = next
	return changes, next.message < present.message, nil
}

func scanApprovalChange(row scanner) (c Change, err error) {
	a, err := scanApprovalAnd(row, &c.id, &c.Resolved, &c.after)
	c.Approval = &a
	return c, err
}
