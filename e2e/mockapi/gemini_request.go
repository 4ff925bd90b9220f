package mockapi

import (
	"cmp"
	"regexp"
)

type geminiRequest struct {
	Contents          []geminiContent
	SystemInstruction geminiContent
	Tools             []struct{ FunctionDeclarations []struct{ Name string } }
	GenerationConfig  struct{ ResponseMimeType string }
}

type geminiContent struct {
	Role  string
	Parts []struct {
		Text             string
		FunctionResponse *struct {
			Response struct{ Output, Error string }
		}
	}
}

// geminiNote matches the text that Gemini CLI adds in the user's name.
var geminiNote = regexp.MustCompile(`^\s*<(?:session|hook)_context>`)

func (g geminiRequest) toRequest(model string, side bool) Request {
	request := Request{Model: model, IsSide: side}
	for _, part := range g.SystemInstruction.Parts {
		request.System += part.Text
	}
	for _, tool := range g.Tools {
		for _, function := range tool.FunctionDeclarations {
			request.Tools = append(request.Tools, function.Name)
		}
	}
	for _, content := range g.Contents {
		attached := false // the files that @path names follow the prompt
		for _, part := range content.Parts {
			entry := Entry{Role: "user", Text: part.Text}
			switch {
			case part.FunctionResponse != nil:
				response := part.FunctionResponse.Response
				entry = Entry{Role: "tool", Text: cmp.Or(response.Output, response.Error)}
				request.Results = append(request.Results, entry.Text)
			case part.Text == "":
				continue
			case content.Role == "model":
				entry.Role = "assistant"
			case part.Text == "\n--- Content from referenced files ---":
				attached = true
				entry.Role = "note"
			case part.Text == "\n--- End of content ---":
				attached = false
				entry.Role = "note"
			case attached || geminiNote.MatchString(part.Text):
				entry.Role = "note"
			default:
				request.Text = part.Text
				request.Results = nil
			}
			request.History = append(request.History, entry)
		}
	}
	return request
}
