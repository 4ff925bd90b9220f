package store

// migrations[n] takes a store from format n to n+1. A released migration never changes.
var migrations = []string{`
CREATE TABLE messages (
	seq      INTEGER PRIMARY KEY,
	key      TEXT NOT NULL,
	sender   TEXT NOT NULL,
	address  TEXT NOT NULL,
	agent    TEXT NOT NULL,
	thread   TEXT NOT NULL,
	hops     INTEGER NOT NULL,
	type     TEXT NOT NULL,
	priority TEXT NOT NULL,
	status   TEXT NOT NULL,
	raw      INTEGER NOT NULL,
	created  INTEGER NOT NULL,
	updated  INTEGER NOT NULL,
	routing  TEXT NOT NULL,
	error    TEXT NOT NULL,
	text     TEXT NOT NULL,
	reply    TEXT NOT NULL
);
CREATE INDEX messages_by_key ON messages (key) WHERE key != '';
CREATE INDEX messages_by_thread ON messages (thread);
CREATE INDEX open_messages ON messages (seq) WHERE ` + isOpen + `;

CREATE VIRTUAL TABLE search USING fts5 (text, reply, content = messages, content_rowid = seq, tokenize = 'unicode61 remove_diacritics 2');
CREATE TRIGGER index_text AFTER INSERT ON messages BEGIN
	INSERT INTO search (rowid, text, reply) VALUES (new.seq, new.text, new.reply);
END;
CREATE TRIGGER index_reply AFTER UPDATE OF reply ON messages WHEN old.reply != new.reply BEGIN
	INSERT INTO search (search, rowid, text, reply) VALUES ('delete', old.seq, old.text, old.reply);
	INSERT INTO search (rowid, text, reply) VALUES (new.seq, new.text, new.reply);
END;

CREATE TABLE events (seq INTEGER PRIMARY KEY AUTOINCREMENT, event TEXT NOT NULL);
CREATE TABLE agents (name TEXT PRIMARY KEY, standing TEXT NOT NULL);
`, `
ALTER TABLE messages ADD COLUMN reply_to TEXT NOT NULL DEFAULT '';
CREATE INDEX owed_messages ON messages (seq) WHERE ` + isOwed + `;

CREATE TABLE usage (
	time        INTEGER NOT NULL,
	agent       TEXT NOT NULL,
	role        TEXT NOT NULL,
	thread      TEXT NOT NULL,
	session     TEXT NOT NULL,
	model       TEXT NOT NULL,
	input       INTEGER NOT NULL,
	output      INTEGER NOT NULL,
	cache_read  INTEGER NOT NULL,
	cache_write INTEGER NOT NULL
);
CREATE INDEX usage_by_session ON usage (session, model);
`, `
CREATE TABLE tasks (seq INTEGER PRIMARY KEY, task TEXT NOT NULL, progress TEXT NOT NULL);
`, `
DROP INDEX open_messages;
CREATE INDEX undone_messages ON messages (status) WHERE ` + isUndone + `;
CREATE INDEX messages_by_type ON messages (type) WHERE ` + isNotTask + `;
CREATE INDEX messages_by_agent ON messages (agent);
CREATE INDEX tasks_by_thread ON tasks (task ->> 'thread');

CREATE TRIGGER unindex AFTER DELETE ON messages BEGIN
	INSERT INTO search (search, rowid, text, reply) VALUES ('delete', old.seq, old.text, old.reply);
END;
CREATE TABLE last_pruned (seq INTEGER NOT NULL);
INSERT INTO last_pruned VALUES (0);
CREATE TABLE pruned_keys (sender TEXT, key TEXT, seq INTEGER NOT NULL, PRIMARY KEY (sender, key)) WITHOUT ROWID;

DROP INDEX usage_by_session;
CREATE INDEX usage_by_time ON usage (time);
CREATE TABLE daily_usage (
	time, agent, role, thread, model, input, output, cache_read, cache_write,
	UNIQUE (time, agent, role, thread, model)
);
CREATE TABLE session_totals (session, model, input, output, cache_read, cache_write, PRIMARY KEY (session, model)) WITHOUT ROWID;
CREATE TABLE agent_totals (agent, model, input, output, cache_read, cache_write, PRIMARY KEY (agent, model)) WITHOUT ROWID;
INSERT INTO session_totals SELECT session, model, ` + tokenSums + ` FROM usage GROUP BY session, model;
INSERT INTO agent_totals SELECT agent, model, ` + tokenSums + ` FROM usage GROUP BY agent, model;
`, `
CREATE TABLE reply_parts (seq INTEGER NOT NULL, number INTEGER NOT NULL, text TEXT NOT NULL, PRIMARY KEY (seq, number));
CREATE TRIGGER replace_reply AFTER UPDATE OF routing ON messages WHEN old.routing ->> 'ReplyRest' BEGIN
	DELETE FROM reply_parts WHERE seq = old.seq;
END;
CREATE TRIGGER prune_reply AFTER DELETE ON messages BEGIN
	DELETE FROM reply_parts WHERE seq = old.seq;
END;
`, `
CREATE INDEX events_by_subject ON events (` + eventSubject + `) WHERE ` + eventSubject + ` IS NOT NULL;
ALTER TABLE usage ADD COLUMN message TEXT NOT NULL DEFAULT '';
CREATE INDEX usage_by_thread ON usage (thread);
CREATE INDEX daily_usage_by_thread ON daily_usage (thread);
`}

// eventSubject is the id of the task or the message in whose story an event belongs.
const eventSubject = `coalesce(event ->> 'task', event ->> 'message', event ->> 'id')`

// SQLite uses a partial index only for a query that repeats its condition.
const (
	isOwed    = `routing ->> 'Owed'`
	isOpen    = `status IN ('queued', 'delivering', 'delivered')`
	isUndone  = `status != 'done'`
	isNotTask = `type != 'task'`
)

const isRecalled = `routing ->> 'Recalled'`
