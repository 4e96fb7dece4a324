package icechunk

// The slots of the fields that a reader needs, by table, as Icechunk's *.fbs files number them.
const (
	repoTags      = 1
	repoBranches  = 2
	repoSnapshots = 4
	repoConfig    = 9

	refName     = 0
	refSnapshot = 1 // an index into repoSnapshots

	// ownID is the first field of a snapshot, of its summary in the repo file, and of a manifest.
	ownID = 0

	snapshotNodes   = 2
	snapshotTime    = 3
	snapshotMessage = 4

	nodeOwnID    = 0
	nodePath     = 1
	nodeDocument = 2
	nodeKind     = 3
	nodeData     = 4

	arrayShapeV1   = 0
	arrayManifests = 2
	arrayShapeV2   = 3

	extentManifest = 0
	extentRanges   = 1

	manifestArrays      = 1
	manifestDictionary  = 2
	manifestCompression = 3

	arrayManifestNode = 0
	arrayManifestRefs = 1

	chunkPosition      = 0
	chunkInline        = 1
	chunkOffset        = 2
	chunkLength        = 3
	chunkFile          = 4
	chunkURL           = 5
	chunkETag          = 6
	chunkTime          = 7
	chunkCompressedURL = 8
)

// The values of nodeKind and of manifestCompression.
const (
	kindArray      = 1
	kindGroup      = 2
	zstdDictionary = 1
)

// Limits on single fields, so that a damaged length is refused before it is allocated.
const (
	maxRank       = 32
	maxNameBytes  = 64 << 10 // of a path, a URL, an ETag or a ref's name
	maxValueBytes = 256 << 20
	// maxSettingBytes is for the configuration, a dictionary and a commit message.
	maxSettingBytes = 1 << 20
)
