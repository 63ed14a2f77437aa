package webhook_test

var messageCases = map[string]struct{ object string }{"anywhere": {rows(anywhere)}}
