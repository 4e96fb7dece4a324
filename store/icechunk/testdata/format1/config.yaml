inline_chunk_threshold_bytes: 8
get_partial_values_concurrency: null
compression: null
max_concurrent_requests: null
max_concurrent_decodes: null
caching: null
storage:
  concurrency:
    max_concurrent_requests_for_object: 5
    ideal_concurrent_request_size: 4096
  retries:
    max_tries: 1
    initial_backoff_ms: 0
    max_backoff_ms: 0
  timeouts: null
  unsafe_use_conditional_update: false
  unsafe_use_conditional_create: null
  unsafe_use_metadata: false
  storage_class: null
  metadata_storage_class: null
  chunks_storage_class: null
  minimum_size_for_multipart_upload: null
virtual_chunk_containers:
  file:///granules/:
    name: null
    url_prefix: file:///granules/
    store: !local_file_system /granules/
  gcs://granules/:
    name: null
    url_prefix: gcs://granules/
    store: !gcs {}
  az://granules/:
    name: null
    url_prefix: az://granules/
    store: !azure
      account: archive
  http://127.0.0.1:9/granules/:
    name: null
    url_prefix: http://127.0.0.1:9/granules/
    store: !http {}
  s3://granules/:
    name: null
    url_prefix: s3://granules/
    store: !s3
      region: eu-west-2
      endpoint_url: null
      anonymous: true
      allow_http: false
      force_path_style: false
      network_stream_timeout_seconds: null
      requester_pays: false
      checksum_algorithm: null
  tigris://granules/:
    name: null
    url_prefix: tigris://granules/
    store: !tigris
      region: null
      endpoint_url: null
      anonymous: false
      allow_http: false
      force_path_style: false
      network_stream_timeout_seconds: null
      requester_pays: false
      checksum_algorithm: null
  s3://granules/private/:
    name: null
    url_prefix: s3://granules/private/
    store: !s3_compatible
      region: here
      endpoint_url: http://127.0.0.1:9
      anonymous: false
      allow_http: true
      force_path_style: false
      network_stream_timeout_seconds: null
      requester_pays: false
      checksum_algorithm: null
manifest:
  preload: null
  splitting:
    split_sizes:
    - - !name_matches
        regex: ^split$
      - - condition: Any
          num_chunks: 2
  virtual_chunk_location_compression:
    min_num_chunks: 16
    dictionary_max_training_samples: null
    dictionary_max_size_bytes: null
    compression_level: null
  max_concurrent_manifest_fetches_during_commit: null
previous_file: null
repo_update_retries: null
num_updates_per_repo_info_file: null
