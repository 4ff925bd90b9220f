// Package console shows a conversation in a terminal as it streams, above one
// line in which a person types. What has been shown stays in the scrollback.
//
// console.go draws, and input.go reads the keys. A Console belongs to one goroutine.
package console

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"crux/pkg/types"
)

// Style is the SGR code of a kind of text.
type Style string

// The styles.
const (
	Plain   Style = ""
	Bold    Style = "1"
	Dim     Style = "2"
	Failure Style = "31"
	Notice  Style = "33"
	Action  Style = "36"
)

var cells = &runewidth.Condition{}

// Console is the terminal on standard input and output.
type Console struct {
	// Typed delivers the bytes that the person types, to be passed to Feed. It is closed when the terminal is.
	Typed <-chan []byte
	saved *term.State
	input input
	// finished holds the rows that the next Draw adds to the scrollback.
	finished bytes.Buffer
	// partial is the row that is still streaming.
	partial string
	style   Style
	// drawn holds the widths of the rows that the next Draw replaces. The last is measured up to the cursor.
	drawn []int
}

// Open takes over the terminal until Close.
func Open() (*Console, error) {
	saved, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return nil, fmt.Errorf("take over the terminal: %w", err)
	}
	typed := make(chan []byte)
	go func() {
		defer close(typed)
		for buffer := make([]byte, 64<<10); ; {
			n, err := os.Stdin.Read(buffer)
			if err != nil {
				return
			}
			typed <- bytes.Clone(buffer[:n])
		}
	}()
	c := &Console{Typed: typed, saved: saved, input: newInput()}
	c.finished.WriteString("\x1b[?2004h")
	return c, nil
}

// Close leaves the conversation on the screen, and gives the terminal back.
func (c *Console) Close() {
	c.endRow()
	fmt.Print(c.erase(), c.finished.String(), "\x1b[?2004l")
	_ = term.Restore(int(os.Stdin.Fd()), c.saved) // the terminal may have gone
}

// Feed edits the input with bytes from Typed, and calls onKey for each Key.
func (c *Console) Feed(data []byte, onKey func(Key)) { c.input.feed(data, onKey) }

// Draft returns the text in the input.
func (c *Console) Draft() string { return c.input.String() }

// ClearDraft empties the input.
func (c *Console) ClearDraft() { c.input.SetText("") }

// PutBack inserts text into the input, before what is there.
func (c *Console) PutBack(text string) {
	if !c.input.IsEmpty() {
		text += "\n" + c.input.String()
	}
	c.input.SetText(text)
}

// Print adds text on lines of its own.
func (c *Console) Print(style Style, text string) {
	c.endRow()
	c.Stream(style, strings.TrimRight(text, "\n")+"\n")
}

// Stream adds a piece of text. It continues the current line if that has the same style.
func (c *Console) Stream(style Style, text string) {
	if style != c.style {
		c.endRow()
	}
	c.style = style
	var rows []string
	rows, c.partial = wrap(c.partial+strings.ReplaceAll(types.StripControls(text), "\t", "    "), width()-1)
	for _, row := range rows {
		c.finished.WriteString(paint(style, row) + "\r\n")
	}
}

func (c *Console) endRow() {
	if c.partial != "" {
		c.Stream(c.style, "\n")
	}
}

// Draw shows what was added, then a status line and the input. It always writes something.
func (c *Console) Draw(style Style, status string) {
	const prompt = "> "
	var live strings.Builder
	erase := c.erase()
	c.drawn = c.drawn[:0]
	row := func(style Style, text string) {
		text = cells.Truncate(text, width()-1, "…")
		live.WriteString(paint(style, text) + "\r\n")
		c.drawn = append(c.drawn, cells.StringWidth(text))
	}
	if c.partial != "" {
		row(c.style, c.partial)
	}
	row(Plain, "")
	row(style, strings.Join(strings.Fields(types.StripControls(status)), " "))
	before, after := c.input.view(width() - len(prompt) - 1)
	column := len(prompt) + cells.StringWidth(before)
	c.drawn = append(c.drawn, column)
	fmt.Printf("%s%s%s%s\x1b[%dG", erase, &c.finished, &live, prompt+before+after, column+1)
	c.finished.Reset()
}

// erase returns the sequence that clears the rows of the last Draw. If the terminal has become narrower since, it
// has wrapped them onto more rows.
func (c *Console) erase() string {
	up := -1
	for _, used := range c.drawn {
		up += max(used-1, 0)/width() + 1
	}
	// tmux moves the screen into the history if it is cleared from its very first cell.
	return strings.Repeat("\r\x1b[K\x1b[A", max(up, 0)) + "\r\x1b[K\x1b[C\x1b[J\r"
}

func width() int {
	columns, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || columns == 0 {
		return 80
	}
	return max(columns, 8)
}

func paint(style Style, text string) string {
	if style == Plain || text == "" || os.Getenv("NO_COLOR") != "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// wrap breaks text into finished rows, between words where it can. rest is the last row, which more text may
// extend.
func wrap(text string, width int) (rows []string, rest string) {
	start := 0
	used := 0
	space := -1
	for i, r := range text {
		if r == '\n' {
			rows = append(rows, text[start:i])
			start = i + 1
			used = 0
			continue
		}
		used += cells.RuneWidth(r)
		if used > width {
			end := i
			if space > start {
				end = space + 1
			}
			rows = append(rows, text[start:end])
			start = end
			used = cells.StringWidth(text[end:i]) + cells.RuneWidth(r)
		}
		if r == ' ' {
			space = i
		}
	}
	return rows, text[start:]
}
