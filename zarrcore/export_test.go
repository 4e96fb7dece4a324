package zarrcore

// NewEngineWith lets tests set the thresholds, so that small arrays reach every path.
var NewEngineWith = newEngine
