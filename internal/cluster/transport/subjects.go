package transport

import "strings"

// names gives the names of one node's subjects and streams.
type names struct {
	// root is the prefix of its subjects, and id is the name of its stream and of its bucket.
	root, id string
}

func namesOf(team, node string) names {
	return names{root: teamRoot(team) + "." + escapeName(node), id: "crux_" + escapeName(team) + "_" + escapeName(node)}
}

func teamRoot(team string) string { return "crux." + escapeName(team) }

// escapeName makes a name valid in a subject and a bucket. No two valid node names give the same result.
func escapeName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.NewReplacer("_", "__", ".", "_-").Replace(name))
}

// streamSubject is the subject of the stream's messages for a side.
func (n names) streamSubject(to Side) string {
	if to == Hub {
		return n.root + ".news"
	}
	return n.root + ".orders"
}

// callPrefix is the prefix of the subjects on which a side receives calls and responses.
func (n names) callPrefix(to Side) string { return n.root + "." + string(to) }

func (n names) inbox() string { return n.root + ".inbox" }

// Rights lists the subjects that a NATS user may publish and subscribe to.
type Rights struct{ Publish, Subscribe []string }

// Subjects returns the rights that the hub needs, and those that one node needs.
func Subjects(team, node string) (hubRights, nodeRights Rights) {
	all := teamRoot(team) + ".>"
	n := namesOf(team, node)
	hubRights = Rights{Publish: []string{all, "$JS.API.>", "$JS.ACK.>"}, Subscribe: []string{all}}
	reader := n.id + "." + string(Node)
	nodeRights.Subscribe = []string{n.callPrefix(Node) + ".>", n.inbox() + ".>"}
	nodeRights.Publish = []string{
		n.callPrefix(Hub) + ".>", n.streamSubject(Hub), "$KV." + n.id + "." + leaseKey,
		"$JS.API.CONSUMER.INFO." + reader, "$JS.API.CONSUMER.MSG.NEXT." + reader,
		"$JS.ACK." + reader + ".>", "$JS.ACK.*.*." + reader + ".>",
		"$JS.API.STREAM.INFO.KV_" + n.id,
	}
	return hubRights, nodeRights
}

// joinRights returns the rights of an invited machine, which may only say hello.
func joinRights(n names) Rights {
	return Rights{Publish: []string{n.callPrefix(Hub) + ".call." + Hello.Name + ".*"}, Subscribe: []string{n.callPrefix(Node) + ".>"}}
}
