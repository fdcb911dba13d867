package git

// Attributes is the name of the files that give paths their filters.
const Attributes = ".gitattributes"
