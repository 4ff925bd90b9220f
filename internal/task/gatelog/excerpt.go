package gatelog

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// A line scores its weight, divided by how many of its shape there have been. It lends
// that score to the lines around it, less with each step, as far as a test that passed.
// The excerpt is the lines with the best scores, and the end of the output.

const (
	maxExcerpt = 6000
	// excerptEnd is the share of the output's end, where tools sum up.
	excerptEnd = 1200
	// A longer line is shortened.
	excerptLine = 900
	gapMark     = "[…]"

	linesBefore           = 12
	fadeBefore, fadeAfter = 0.8, 0.92
	// leastScore keeps out what is only repetition.
	leastScore = 0.04
	maxShapes  = 50_000
)

type line struct {
	// start and end are offsets in the output.
	start, end int
	text       string
	score      float64
	passed     bool
}

// picker finds the best lines of an output of any length, in bounded memory.
type picker struct {
	shapes map[uint64]int
	// recent holds the lines that a later one can still raise, and lent is what the next one gets.
	recent []line
	lent   float64
	best   []line
}

// The first lines get a little, as they say what was run.
func newPicker() picker { return picker{shapes: map[uint64]int{}, lent: 2 * plainWeight} }

func (p *picker) add(offset int, text string) {
	weight, at := weigh(text)
	if len(text) > excerptLine && weight == passWeight { // many results on one line
		weight = plainWeight
	}
	if len(p.shapes) > maxShapes {
		clear(p.shapes)
	}
	kind := shape(text) + uint64(weight)
	p.shapes[kind]++
	score := weight / float64(p.shapes[kind])

	before := score
	for i := len(p.recent) - 1; i >= 0 && !p.recent[i].passed && before >= leastScore; i-- {
		before *= fadeBefore
		p.recent[i].score = max(p.recent[i].score, before)
	}
	p.lent = max(p.lent*fadeAfter, score)
	if weight == passWeight || p.lent < leastScore {
		p.lent = 0
	}
	if len(p.recent) == linesBefore {
		p.offer(p.recent[0])
		p.recent = p.recent[1:]
	}
	p.recent = append(p.recent, line{offset, offset + len(text), shorten(text, at), p.lent, weight == passWeight})
}

func (p *picker) offer(l line) {
	if l.score < leastScore {
		return
	}
	p.best = append(p.best, l)
	if len(p.best) > maxExcerpt {
		p.rank()
		p.best = p.best[:maxExcerpt/4]
	}
}

// rank puts the best line first. Of equals, the first error is the likeliest cause, and of
// plain lines the last.
func (p *picker) rank() {
	slices.SortFunc(p.best, func(a, b line) int {
		if a.score == b.score && a.score <= plainWeight {
			return b.start - a.start
		}
		return cmp.Or(cmp.Compare(b.score, a.score), a.start-b.start)
	})
}

// excerpt is for an output of total bytes, the last of which are in end.
func (p *picker) excerpt(end []byte, total int) string {
	if total <= maxExcerpt {
		return strings.TrimRight(string(end), "\n")
	}
	end = end[len(end)-excerptEnd:]
	if at := bytes.IndexByte(end, '\n'); at >= 0 && at < excerptEnd/2 {
		end = end[at+1:]
	}
	endStart := total - len(end)

	var text strings.Builder
	next := 0
	for _, l := range append(p.choose(endStart, maxExcerpt-len(end)), line{start: endStart, text: string(end)}) {
		if l.start != next {
			text.WriteString(gapMark + "\n")
		}
		text.WriteString(strings.TrimSuffix(l.text, "\n") + "\n")
		next = l.end
	}
	return strings.TrimRight(strings.ToValidUTF8(text.String(), ""), "\n")
}

// choose returns, in their order, the best lines before an offset that fit into so many bytes.
func (p *picker) choose(before, room int) (chosen []line) {
	for _, l := range p.recent {
		p.offer(l)
	}
	p.rank()
	const gap = len(gapMark + "\n")
	room -= gap
	starts := map[int]bool{}
	ends := map[int]bool{}
	for _, l := range p.best {
		size := len(l.text) + 1
		if !starts[l.end] && !ends[l.start] {
			size += gap
		}
		if l.start >= before {
			continue
		}
		if size > room {
			break
		}
		room -= size
		starts[l.start] = true
		ends[l.end] = true
		chosen = append(chosen, l)
	}
	slices.SortFunc(chosen, func(a, b line) int { return a.start - b.start })
	return chosen
}

// shorten keeps a long line's start, its end, and what is around an offset.
func shorten(text string, at int) string {
	if len(text) <= excerptLine {
		return text
	}
	const edge, middle = excerptLine / 6, excerptLine * 2 / 3
	from := min(max(at-edge, edge), len(text)-edge-middle)
	short := text[:edge]
	if from > edge {
		short += gapMark
	}
	short += text[from : from+middle]
	if from+middle < len(text)-edge {
		short += gapMark
	}
	return short + text[len(text)-edge:]
}
