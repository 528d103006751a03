local admin = {}

-- Finds out whether Redis would take a write, and changes nothing.
-- KEYS[1] never exists. ARGV has the type of each further key, and then commands with arguments.
-- Returns {keys of another type, commands that this user may not run}.
function admin.probe()
  local mistyped, forbidden = {}, {}
  for i = #KEYS, #ARGV do
    local words = {}
    for word in string.gmatch(ARGV[i], '%S+') do
      words[#words + 1] = word == '*' and KEYS[1] or word
    end
    if redis.acl_check_cmd and not redis.acl_check_cmd(unpack(words)) then
      forbidden[#forbidden + 1] = words[1]
    end
  end
  if #forbidden > 0 then return {mistyped, forbidden} end

  for i = 2, #KEYS do
    local kind = redis.call('TYPE', KEYS[i])['ok']
    if kind ~= 'none' and kind ~= ARGV[i - 1] then mistyped[#mistyped + 1] = KEYS[i] end
  end
  if #mistyped == 0 then redis.call('SET', KEYS[1], '', 'XX') end
  return {mistyped, forbidden}
end

return admin
