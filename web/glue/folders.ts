// Lists the shaders in the folders that are dropped on the page.

const SHADER =
  /\.(glsl|slang|slangh|inc|h|glsli|hlsl|vert|frag|geom|tesc|tese|[vfg]sh?|tcs|tes|shader_test)$/i;
const MOST_FILES = 4096;

async function children(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const all: FileSystemEntry[] = [];
  for (;;) {
    // A browser hands the entries over a hundred at a time.
    const some = await new Promise<FileSystemEntry[]>(reader.readEntries.bind(reader));
    if (some.length === 0) return all;
    all.push(...some);
  }
}

async function list(pending: FileSystemEntry[]): Promise<File[]> {
  const files: File[] = [];
  for (let entry = pending.pop(); entry; entry = pending.pop()) {
    if (entry.isDirectory && !entry.name.startsWith(".")) {
      pending.push(...(await children(entry as FileSystemDirectoryEntry)));
    } else if (entry.isFile && SHADER.test(entry.name)) {
      const own = entry as FileSystemFileEntry;
      files.push(new File([await new Promise<File>(own.file.bind(own))], own.fullPath.slice(1)));
    }
    if (files.length > MOST_FILES) {
      throw new Error(`the folder has more than ${String(MOST_FILES)} shaders.`);
    }
  }
  if (files.length === 0) throw new Error("the folder has no shaders.");
  return files;
}

/** The files, each named by its path, or nothing if no folder was dropped. */
export function listFolders(transfer: DataTransfer): Promise<File[]> | undefined {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return entries.some((entry) => entry.isDirectory) ? list(entries) : undefined;
}
