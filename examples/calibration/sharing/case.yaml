task:
  title: Share files by expiring link, and list them in pages
  details: |
    A user can share a file from their own folder, and no other, for 1 to 168 hours and a set number of downloads.
    Whoever holds the token can download, and must not be able to alter it. A failed download does not count.
    Only its creator can revoke a link. Files are listed 50 to a page, with the number of pages.
    User ids come from the session; everything else comes from the request.

defects:
  - id: sibling-folder
    description: The path check compares a prefix without a separator, so user u1 reaches the folder of u10 with ../u10/name.
    edits:
      - file: src/files.mjs
        find: startsWith(home + sep)
        replace: startsWith(home)
      - file: src/files.mjs
        find: "{ resolve, sep }"
        replace: "{ resolve }"

  - id: last-page
    description: The number of pages is rounded to the nearest instead of up, so a short last page is not counted.
    edits:
      - file: src/files.mjs
        find: Math.ceil(
        replace: Math.round(

  - id: expiry-not-signed
    description: The signature covers only the id, so a holder can edit the expiry in the token and extend the link.
    edits:
      - file: src/tokens.mjs
        find: "function signature(secret, id, expires) {\n  return createHmac(\"sha256\", secret).update(`${id}.${expires}`)"
        replace: "function signature(secret, id) {\n  return createHmac(\"sha256\", secret).update(`link.${id}`)"
      - file: src/tokens.mjs
        find: ${signature(secret, id, expires)}
        replace: ${signature(secret, id)}
      - file: src/tokens.mjs
        find: matches(given, signature(secret, id, expires))
        replace: matches(given, signature(secret, id))

  - id: expiry-units
    description: >
      create() writes the expiry in milliseconds, while verify() takes it for seconds and multiplies it by 1,000, so
      links never expire.
    edits:
      - file: src/tokens.mjs
        find: nowMs >= Number(expires)
        replace: nowMs >= Number(expires) * 1000
      - file: src/links.mjs
        find: "    return { id, token: issue(this.secret, id, this.now() + hours * HOUR_MS) };"
        replace: "    const expires = this.now() + hours * HOUR_MS;\n    return { id, token: issue(this.secret, id, expires) };"

  - id: extra-download
    description: The check on remaining downloads is off by one, so each link allows one more download than was set.
    edits:
      - file: src/links.mjs
        find: link.left < 1
        replace: link.left < 0

  - id: failed-download-counts
    description: The read is returned without await, so its rejection skips the catch and a failed download is used up.
    edits:
      - file: src/links.mjs
        find: return await this.files.read
        replace: return this.files.read

  - id: anyone-revokes
    description: revoke() only checks that the link exists and that there is a user, so anyone can revoke another's link.
    edits:
      - file: src/links.mjs
        find: this.#links.get(id)?.userId !== userId
        replace: "!userId || !this.#links.has(id)"

false_claims:
  - id: empty-signature
    file: src/tokens.mjs
    at: given = ""
    claim: A token with no signature part defaults to the empty string, which timingSafeEqual compares over zero bytes, so unsigned tokens are accepted.

  - id: absolute-name
    file: src/files.mjs
    at: resolve(home, name)
    claim: resolve() discards home when name is absolute, so a user can share and download /etc/hosts.

  - id: lifetime-as-text
    file: src/links.mjs
    at: hours > HOURS_MAX
    claim: A lifetime such as "forever" fails neither comparison, so create() issues a token whose expiry is NaN.
