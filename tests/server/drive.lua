-- Run in Neovim on a model with one fault. Prints what it sees at each step, as JSON.
local function wait(what, condition)
  assert(vim.wait(30000, condition, 10), "no " .. what)
end

local function hints()
  return vim.tbl_map(function(each)
    return each.inlay_hint.label
  end, vim.lsp.inlay_hint.get({ bufnr = 0 }))
end

local function drive()
  wait("diagnostic", function()
    return #vim.diagnostic.get(0) > 0 and #hints() > 0
  end)
  local found = vim.diagnostic.get(0)[1]
  local line = vim.fn.getline(found.lnum + 1)
  local seen = { rule = found.code, underlined = line:sub(found.col + 1, found.end_col), hint = hints()[1] }
  vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return vim.startswith(action.title, "Set d")
    end,
  })
  wait("clean buffer", function()
    return #vim.diagnostic.get(0) == 0 and (hints()[1] or seen.hint) ~= seen.hint
  end)
  seen.fixed, seen.later_hint = vim.fn.getline(found.lnum + 1), hints()[1]
  return seen
end

local ok, seen = pcall(drive)
io.stdout:write(vim.json.encode(seen))
vim.cmd(ok and "quitall!" or "cquit")
