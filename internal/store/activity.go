package store

import (
	"context"
	"fmt"
	"strings"
	"sync"
)

// A session's activity is how much was said in it, and when its last message
// came. Working that out takes longer as the store grows, so a large store keeps
// it in a table. Triggers keep the table right, whichever program writes.
//
// The triggers run in the other program's SQLite, so they use nothing newer than
// 3.24. Each names only its own table and ours, so that the other shared table
// can be rebuilt. All of it is derived: a change of shape takes new names.

// largeStore is the number of messages from which the table pays. Reading a
// smaller store writes nothing to it.
const largeStore = 2000

// spoken is the condition that a row of messages is something a person or the agent said.
func spoken(row string) string {
	return fmt.Sprintf("%s.role IN ('user', 'assistant') AND %[1]s.active IS NOT 0 AND %[1]s.content <> ''", row)
}

// live is the condition that a row of sessions is on a platform, and has not ended.
func live(row string) string {
	return fmt.Sprintf("%s.session_key > '' AND %[1]s.ended_at IS NULL", row)
}

// computedActivity is a query for what the table holds.
func computedActivity() string {
	return `SELECT id AS session_id, source, ` + live("sessions") + ` AS live, started_at,
		(SELECT max(timestamp) FROM messages WHERE session_id = sessions.id) AS last_message,
		(SELECT count(*) FROM messages m WHERE session_id = sessions.id AND ` + spoken("m") + `) AS spoken FROM sessions`
}

// A part is one of the schema objects that keep the activity.
type part struct{ kind, name, definition string }

var activityParts = sync.OnceValue(func() []part {
	tally := func(sign, row string) string {
		return `INSERT INTO hermes_activity (session_id, last_message, spoken) VALUES (` + row + `.session_id,
			(SELECT max(timestamp) FROM messages WHERE session_id = ` + row + `.session_id), ` + sign + `((` + spoken(row) + `) IS 1))
			ON CONFLICT (session_id) DO UPDATE SET last_message = excluded.last_message, spoken = spoken + excluded.spoken;`
	}
	record := `INSERT INTO hermes_activity (session_id, source, live, started_at)
		SELECT new.id, new.source, ` + live("new") + `, new.started_at WHERE new.id NOT NULL
		ON CONFLICT (session_id) DO UPDATE SET source = excluded.source, live = excluded.live, started_at = excluded.started_at;`
	trigger := func(name, event, body string) part {
		return part{"TRIGGER", "hermes_activity_" + name, "AFTER " + event + " BEGIN " + body + " END"}
	}
	return []part{
		{"TABLE", "hermes_activity", `(session_id TEXT PRIMARY KEY, source TEXT, live INTEGER,
			started_at REAL, last_message REAL, spoken INTEGER DEFAULT 0) WITHOUT ROWID`},
		{"INDEX", "hermes_activity_order", "ON hermes_activity(coalesce(last_message, started_at)) WHERE live"},
		{"INDEX", "hermes_activity_source", "ON hermes_activity(source COLLATE NOCASE, coalesce(last_message, started_at)) WHERE live"},
		{"INDEX", "hermes_activity_spoken", "ON messages(session_id) WHERE " + spoken("messages")},
		trigger("message_insert", "INSERT ON messages", tally("+", "new")),
		trigger("message_update", "UPDATE OF session_id, role, content, timestamp, active ON messages", tally("-", "old")+tally("+", "new")),
		trigger("message_delete", "DELETE ON messages", tally("-", "old")),
		trigger("session_insert", "INSERT ON sessions", record),
		trigger("session_update", "UPDATE OF id, source, session_key, started_at, ended_at ON sessions", record),
		trigger("session_delete", "DELETE ON sessions", "DELETE FROM hermes_activity WHERE session_id = old.id AND last_message IS NULL;"),
	}
})

// surveyActivity asks how many parts are in place, and about how many messages
// there are. A table that another program rebuilds loses its triggers.
const surveyActivity = `SELECT count(*), (SELECT coalesce(max(id), 0) FROM messages) FROM sqlite_schema
	WHERE name GLOB 'hermes_activity*' AND tbl_name IN ('hermes_activity', 'messages', 'sessions')`

type survey struct{ kept, large bool }

func scanSurvey(row scanner) (survey, error) {
	var parts, messages int
	err := row.Scan(&parts, &messages)
	return survey{kept: parts == len(activityParts()), large: messages >= largeStore}, err
}

// Index has a large store keep its activity. It does nothing if that is so
// already, is under way, or has failed before. Reads are right without it.
func (s *Store) Index(ctx context.Context) error {
	found, err := one(ctx, s, scanSurvey, surveyActivity)
	if err != nil || found.kept || !found.large || s.indexing.Swap(true) {
		return err
	}
	if err := s.write(keepActivity); err != nil {
		return fmt.Errorf("reading will be slower, because the messages could not be indexed: %w", err)
	}
	s.indexing.Store(false)
	return nil
}

func keepActivity(tx *txn) error {
	// Another process may have got here first, so look again under the lock.
	if found, err := scanSurvey(tx.row(surveyActivity)); err != nil || found.kept {
		return err
	}
	statements := []string{sharedIndexes}
	for _, p := range activityParts() {
		statements = append(statements, "DROP "+p.kind+" IF EXISTS "+p.name, "CREATE "+p.kind+" "+p.name+" "+p.definition)
	}
	return tx.script(strings.Join(append(statements, "INSERT INTO hermes_activity "+computedActivity()+" WHERE id NOT NULL"), ";"))
}

// activity returns what a query names to get every session's activity.
func (s *Store) activity(ctx context.Context) (string, error) {
	if found, err := one(ctx, s, scanSurvey, surveyActivity); err != nil || found.kept {
		return "hermes_activity", err
	}
	return "(" + computedActivity() + ")", nil
}
