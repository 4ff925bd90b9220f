package api

// The calls about a team's forge.
var (
	// UseForge takes the forge's token from the agents and gates of a team whose file names no forge, until it stops.
	UseForge   = Call[None, None]{name: "forge-use"}
	CheckForge = Call[None, ForgeCheck]{name: "forge-check", isRead: true}
)

// ForgeCheck says whether the supervisor has a remote and a token.
type ForgeCheck struct {
	// Problem is what it lacks and how to mend that, or "".
	Problem string `json:"problem"`
}
