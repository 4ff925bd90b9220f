package github

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"crux/internal/task/forge"
)

// Log returns "" too if the log has expired, or the token may not read it.
func (c *client) Log(ctx context.Context, check forge.Check) (string, error) {
	if check.Job == 0 {
		return "", nil
	}
	const action = "read a job's log"
	req, err := c.api.NewRequest(ctx, http.MethodGet, fmt.Sprintf("repos/%s/%s/actions/jobs/%d/logs", c.repo.Owner, c.repo.Name, check.Job), nil)
	if err != nil {
		return "", c.failed(ctx, action, needActions, nil, err)
	}
	// This is redirected to a signed address on another host, which does not get the token.
	resp, err := c.api.BareDo(req)
	switch status(resp) {
	case http.StatusForbidden, http.StatusNotFound, http.StatusGone:
		return "", nil
	}
	if err != nil {
		return "", c.failed(ctx, action, needActions, resp, err)
	}
	defer resp.Body.Close()
	log, err := endOfLog(resp.Body)
	if err != nil {
		return "", c.failed(ctx, action, needActions, nil, err)
	}
	return log, nil
}

// endOfLog returns the last forge.MaxLogBytes of a job's log, without time stamps. It leaves out the
// clean-up after a failed step, which is long and the same for every job.
func endOfLog(log io.Reader) (string, error) {
	reader := bufio.NewReader(log)
	var end []byte
	atLineStart := true
	failed := false
	for {
		// A long line comes in pieces.
		piece, err := reader.ReadSlice('\n')
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return "", err
		}
		if atLineStart {
			piece = withoutTimeStamp(piece)
			failed = failed || bytes.HasPrefix(piece, []byte("##[error]"))
			if failed && bytes.HasPrefix(piece, []byte("Post job cleanup.")) {
				break
			}
		}
		end = append(end, piece...)
		if errors.Is(err, io.EOF) {
			break
		}
		atLineStart = err == nil
		if len(end) > 2*forge.MaxLogBytes {
			end = append(end[:0], lastBytes(end)...)
		}
	}
	return strings.ToValidUTF8(string(lastBytes(end)), ""), nil
}

func lastBytes(log []byte) []byte {
	return log[max(0, len(log)-forge.MaxLogBytes):]
}

func withoutTimeStamp(line []byte) []byte {
	line = bytes.TrimPrefix(line, []byte("\uFEFF"))
	stamp, rest, _ := bytes.Cut(line, []byte(" "))
	if _, err := time.Parse(time.RFC3339Nano, string(stamp)); err != nil {
		return line
	}
	return rest
}
