package gatelog

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// This file picks the excerpt of a long output.
//
// A line's score is its weight (score.go), divided by the number of similar lines so far. The lines
// before and after it get that score too, reduced with each line of distance, up to the nearest
// test that passed. The excerpt is the lines with the best scores, followed by the end of the
// output.

const (
	maxExcerpt = 6000
	// excerptTailSize is the part of the excerpt that goes to the end of the output, where tools
	// print their summary.
	excerptTailSize = 1200
	// maxExcerptLine is the length above which a line is shortened.
	maxExcerptLine = 900
	gapMark        = "[…]"

	linesBefore             = 12
	decayBefore, decayAfter = 0.8, 0.92
	// minScore keeps lines that only repeat earlier ones out of the excerpt.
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

// picker finds the best lines in an output of any length, using bounded memory.
type picker struct {
	shapes map[uint64]int
	// recent holds the lines whose score a later line can still raise. carried is the score that is
	// passed on to the next line.
	recent  []scoredLine
	carried float64
	best    []scoredLine
}

// newPicker gives the first lines a small score, because they show what was run.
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

// rank sorts the best line first. Among equal errors the first wins, as the likeliest cause. Among
// equal plain lines the last wins.
func (p *picker) rank() {
	slices.SortFunc(p.best, func(a, b scoredLine) int {
		if a.score == b.score && a.score <= plainWeight {
			return b.start - a.start
		}
		return cmp.Or(cmp.Compare(b.score, a.score), a.start-b.start)
	})
}

// excerpt returns the excerpt of an output of total bytes, which ends with tail.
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

// choose returns the best lines that start before an offset and fit into room bytes, in their
// original order.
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

// shorten keeps a long line's start, its end, and the text around the offset at.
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
