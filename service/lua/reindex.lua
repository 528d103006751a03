-- Adds whatever should point to these accounts. One that has changed since was linked by the change.
for _, text in ipairs(ARGV) do
  local account = cjson.decode(text)
  if redis.call('HGET', players, account.id) == account.row then link(account) end
end
