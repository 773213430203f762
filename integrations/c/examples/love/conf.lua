function love.conf(config)
  config.window.title = "vastmap"
  config.window.width = 960
  config.window.height = 640
  config.window.resizable = true
  config.modules.audio = false
end
