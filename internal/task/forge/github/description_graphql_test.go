//go:build e2e

package github_test

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"
)

type graphQLDescription struct{ schema *ast.Schema }

func loadGraphQL() (graphQLDescription, error) {
	text, err := os.ReadFile(descriptions + "graphql-schema/schema.graphql")
	if err != nil {
		return graphQLDescription{}, err
	}
	doc, err := parser.ParseSchemas(validator.Prelude, &ast.Source{Name: "schema.graphql", Input: string(text)})
	if err != nil {
		return graphQLDescription{}, err
	}
	// GitHub's schema defines some fields of this type twice, which makes it invalid.
	faulty := doc.Definitions.ForName("EnterpriseOwnerInfo")
	faulty.Fields = faulty.Fields[:1]
	schema, err := validator.ValidateSchemaDocument(doc)
	return graphQLDescription{schema}, err
}

func (d graphQLDescription) check(e exchange) error {
	var sent struct {
		Query     string
		Variables map[string]any
	}
	if err := json.Unmarshal(e.sent, &sent); err != nil {
		return err
	}
	query, errs := gqlparser.LoadQueryWithRules(d.schema, sent.Query, nil)
	if len(errs) > 0 {
		return errs
	}
	operation := query.Operations[0]
	if _, err := validator.VariableValues(d.schema, operation, sent.Variables); err != nil {
		return err
	}
	var answer struct{ Data, Errors any }
	if err := json.Unmarshal(e.answer.Body.Bytes(), &answer); err != nil || answer.Errors != nil {
		return err
	}
	return checkValue(answer.Data, ast.NonNullNamedType("Query", nil), operation.SelectionSet)
}

// checkValue checks that a part of an answer has its type, and just the fields that were asked for.
func checkValue(value any, want *ast.Type, selections ast.SelectionSet) error {
	var fits bool
	switch value := value.(type) {
	case nil:
		fits = !want.NonNull
	case bool:
		fits = want.NamedType == "Boolean"
	case float64:
		fits = want.NamedType == "Int"
	case string:
		fits = want.NamedType == "String" || want.NamedType == "DateTime" || want.NamedType == "BigInt"
	case []any:
		fits = want.Elem != nil
		for i := 0; fits && i < len(value); i++ {
			if err := checkValue(value[i], want.Elem, selections); err != nil {
				return err
			}
		}
	case map[string]any:
		fits = want.Elem == nil && len(value) == len(selections)
		for _, selection := range selections {
			field := selection.(*ast.Field)
			inner, found := value[field.Alias]
			if !found {
				return fmt.Errorf("%s is missing", field.Alias)
			}
			if err := checkValue(inner, field.Definition.Type, field.SelectionSet); err != nil {
				return fmt.Errorf("%s: %w", field.Alias, err)
			}
		}
	}
	if !fits {
		return fmt.Errorf("%v is not the %s that was asked for", value, want)
	}
	return nil
}
