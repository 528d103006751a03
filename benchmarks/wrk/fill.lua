-- Registers a player, who plays one round against a bot. Again and again.
require 'common'

local prefix, count, step, player, path, host = '', 0, 1

function init(args)
  prefix = args[1] .. '-' .. id .. '-'
end

function request()
  if step == 1 then return post('/v1/players', '{"name":"' .. prefix .. count .. '"}') end
  if step == 2 then return post('/v1/games', '{"seats":[null,{"bot":true}],"rules":{"max_rounds":1}}') end
  if step == 3 then return post(path, '{"type":"join"}', player) end
  return post(path, '{"type":"play"}', host)
end

function response(status, headers, body)
  if step == 1 then player, count = body:match('"token":"(.-)"'), count + 1 end
  if step == 2 then
    path, host = '/v1/games/' .. body:match('"id":"(.-)"') .. '/actions', body:match('"host":"(.-)"')
  end
  step = step % 4 + 1
end
