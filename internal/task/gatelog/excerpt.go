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
	// excerptTailSize is the share of the output's end, where tools sum up.
	excerptTailSize = 1200
	// A longer line is shortened.
	maxExcerptLine = 900
	gapMark        = "[…]"

	linesBefore             = 12
	decayBefore, decayAfter = 0.8, 0.92
	// minScore keeps out what is only repetition.
	minScore  = 0.04
	maxShapes = 50_000
)

type scoredLine struct {
	// start and end are offsets in the output.
	start, end int
	text       string
	score      float64
	isPass     bool
}

// picker finds the best lines of an output of any length, in bounded memory.
type picker struct {
	shapes map[uint64]int
	// recent holds the lines that a later one can still raise, and lent is what the next one gets.
	recent  []scoredLine
	carried float64
	best    []scoredLine
}

// The first lines get a little, as they say what was run.
func newPicker() picker { return picker{shapes: map[uint64]int{}, carried: 2 * plainWeight} }

func (p *picker) add(offset int, text string) {
	weight, at := weighLine(text)
	if len(text) > maxExcerptLine && weight == passWeight { // many results on one line
		weight = plainWeight
	}
	if len(p.shapes) > maxShapes {
		clear(p.shapes)
	}
	kind := shapeHash(text) + uint64(weight)
	p.shapes[kind]++
	score := weight / float64(p.shapes[kind])

	before := score
	for i := len(p.recent) - 1; i >= 0 && !p.recent[i].isPass && before >= minScore; i-- {
		before *= decayBefore
		p.recent[i].score = max(p.recent[i].score, before)
	}
	p.carried = max(p.carried*decayAfter, score)
	if weight == passWeight || p.carried < minScore {
		p.carried = 0
	}
	if len(p.recent) == linesBefore {
		p.keepIfRelevant(p.recent[0])
		p.recent = p.recent[1:]
	}
	p.recent = append(p.recent, scoredLine{offset, offset + len(text), shorten(text, at), p.carried, weight == passWeight})
}

func (p *picker) keepIfRelevant(l scoredLine) {
	if l.score < minScore {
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
	slices.SortFunc(p.best, func(a, b scoredLine) int {
		if a.score == b.score && a.score <= plainWeight {
			return b.start - a.start
		}
		return cmp.Or(cmp.Compare(b.score, a.score), a.start-b.start)
	})
}

// excerpt is for an output of total bytes, the last of which are in end.
func (p *picker) excerpt(tail []byte, total int) string {
	if total <= maxExcerpt {
		return strings.TrimRight(string(tail), "\n")
	}
	tail = tail[len(tail)-excerptTailSize:]
	if at := bytes.IndexByte(tail, '\n'); at >= 0 && at < excerptTailSize/2 {
		tail = tail[at+1:]
	}
	tailStart := total - len(tail)

	var text strings.Builder
	next := 0
	for _, l := range append(p.choose(tailStart, maxExcerpt-len(tail)), scoredLine{start: tailStart, text: string(tail)}) {
		if l.start != next {
			text.WriteString(gapMark + "\n")
		}
		text.WriteString(strings.TrimSuffix(l.text, "\n") + "\n")
		next = l.end
	}
	return strings.TrimRight(strings.ToValidUTF8(text.String(), ""), "\n")
}

// choose returns, in their order, the best lines before an offset that fit into so many bytes.
func (p *picker) choose(before, room int) (chosen []scoredLine) {
	for _, l := range p.recent {
		p.keepIfRelevant(l)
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
	slices.SortFunc(chosen, func(a, b scoredLine) int { return a.start - b.start })
	return chosen
}

// shorten keeps a long line's start, its end, and what is around an offset.
func shorten(text string, at int) string {
	if len(text) <= maxExcerptLine {
		return text
	}
	const edge, middle = maxExcerptLine / 6, maxExcerptLine * 2 / 3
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
