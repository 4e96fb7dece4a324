// Has the Icechunk library write the repositories format1 and format2 beside this script, with the
// objects that their virtual chunks point into (targets) and what each ref must hold (FORMAT.json).
//
//   npm install --no-save --prefix . @earthmover/icechunk@2.2.2    # needs glibc 2.38 or later
//   node make_repositories.mjs
//
// Nothing is fetched. The answers are what this script stored, and the keys are those that the library lists.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import icechunk from '@earthmover/icechunk'

process.chdir(import.meta.dirname)
const noise = (seed, length) => createHash('shake128', { outputLength: length }).update(seed).digest()
const json = (value) => Buffer.from(JSON.stringify(value))
const group = json({ zarr_format: 3, node_type: 'group' })
const array = (shape, chunk) => json({
  zarr_format: 3, node_type: 'array', shape, data_type: 'uint8', fill_value: 7, codecs: [{ name: 'bytes' }],
  chunk_grid: { name: 'regular', configuration: { chunk_shape: chunk } }, chunk_key_encoding: { name: 'default' },
})

const containers = {
  's3://granules/': { type: 'S3', field0: { region: 'eu-west-2', anonymous: true } },
  's3://granules/private/': { type: 'S3Compatible', field0: { region: 'here', endpointUrl: 'http://127.0.0.1:9', allowHttp: true } },
  'tigris://granules/': { type: 'Tigris', field0: {} },
  'gcs://granules/': { type: 'Gcs', field0: {} },
  'az://granules/': { type: 'Azure', field0: { account: 'archive' } },
  'http://127.0.0.1:9/granules/': { type: 'Http', field0: { opts: {}, headers: {} } },
  'file:///granules/': { type: 'LocalFileSystem', field0: '/granules/' },
}
const config = {
  inlineChunkThresholdBytes: 8,
  virtualChunkContainers: Object.fromEntries(Object.entries(containers).map(([urlPrefix, store]) => [urlPrefix, { urlPrefix, store }])),
  manifest: {
    virtual_chunk_location_compression: { min_num_chunks: 16 },
    splitting: { split_sizes: [[{ name_matches: { regex: '^split$' } }, [{ condition: 'Any', num_chunks: 2 }]]] },
  },
}

const targets = ['first.bin', 'sub dir/é 100%.bin', 'a+b=c#d.bin']
fs.rmSync('targets', { recursive: true, force: true })
for (const name of targets) {
  fs.mkdirSync(path.dirname(`targets/${name}`), { recursive: true })
  fs.writeFileSync(`targets/${name}`, noise(name, 256))
}

async function write(format) {
  const folder = `format${format}`
  fs.rmSync(folder, { recursive: true, force: true })
  const repo = await icechunk.Repository.create(await icechunk.Storage.newLocalFilesystem(path.resolve(folder)), config, format)
  await repo.saveConfig()
  const contents = new Map() // by snapshot

  async function commit(session, message, edit) {
    const stored = new Map(contents.get(session.snapshotId))
    const set = (key, data) => session.store.set(key, stored.set(key, data).get(key))
    const point = (key, name, offset, etag, time) => {
      stored.set(key, noise(name, 256).subarray(offset, offset + 4))
      const url = 's3://granules/' + name.split('/').map(encodeURIComponent).join('/')
      return session.store.setVirtualRef(key, url, offset, 4, etag, time, true)
    }
    await edit({ set, point, stored, session })
    const snapshotId = await session.commit(message)
    const keys = await (await repo.readonlySession({ snapshotId })).store.list()
    contents.set(snapshotId, new Map(keys.sort().map((key) => [key, stored.get(key)])))
    return snapshotId
  }

  const first = await commit(await repo.writableSession('main'), 'first', async ({ set, point }) => {
    for (const name of ['', 'a/', 'empty/']) await set(`${name}zarr.json`, group)
    // These names sort differently by bytes and by parts, and some look like a chunk's key.
    for (const [name, edge] of [['a-b', 4], ['a/b', 16], ['a/c', 16], ['a/0', 4], ['temp é', 4]]) {
      await set(`${name}/zarr.json`, array([3 * edge], [edge]))
      for (const i of [0, 2]) await set(`${name}/c/${i}`, noise(name + i, edge))
    }
    await set('scalar/zarr.json', array([], []))
    await set('scalar/c', noise('scalar', 1))
    await set('split/zarr.json', array([5, 12], [1, 1]))
    for (const [y, x] of [[0, 0], [0, 1], [1, 1], [0, 10], [1, 11], [3, 2], [4, 9]]) await set(`split/c/${y}/${x}`, noise(`${y} ${x}`, 1))
    await set('virtual/zarr.json', array([160], [4]))
    for (let i = 0; i < 39; i++) await point(`virtual/c/${i}`, targets[i % 3], 5 * i)
    await set('checked/zarr.json', array([8], [4]))
    await point('checked/c/0', targets[0], 1, '"recorded"')
    await point('checked/c/1', targets[0], 2, null, new Date('2020-02-02T00:00:00Z'))
  })
  await repo.createTag('100% [é]', first)
  await repo.createTag('gone', first)
  await repo.deleteTag('gone')
  await repo.createBranch('wörk #1', first)
  await commit(await repo.writableSession('wörk #1'), 'aside', ({ set }) => set('a/b/c/1', noise('aside', 16)))
  await commit(await repo.writableSession('main'), 'second', async ({ set, session }) => {
    await set('a/b/c/0', noise('second', 16))
    await session.store.delete('split/c/1/1')
    await session.store.deleteDir('a-b')
    await set('a-b/zarr.json', array([12], [4]))
  })
  if (format === 2) {
    await commit(await repo.rearrangeSession('main'), 'moved', async ({ stored, session }) => {
      await session.moveNode('/a/c', '/moved')
      for (const [key, data] of [...stored]) stored.set(key.replace(/^a\/c\//, 'moved/'), data)
    })
  }

  const answers = []
  for (const [kind, name] of [['branch', 'main'], ['branch', 'wörk #1'], ['tag', '100% [é]']]) {
    const snapshot = await (kind === 'tag' ? repo.lookupTag(name) : repo.lookupBranch(name))
    const keys = Object.fromEntries([...contents.get(snapshot)].map(([key, data]) => [key, data.toString('base64')]))
    answers.push({ kind, name, snapshot, keys })
  }
  fs.writeFileSync(`${folder}.json`, '[\n' + answers.map((answer) => JSON.stringify(answer)).join(',\n') + '\n]\n')
  for (const unread of ['transactions', 'overwritten']) fs.rmSync(`${folder}/${unread}`, { recursive: true, force: true })
}

await write(1)
await write(2)
