"""Making swapchain images on the app's own device, and reading them back. Every call runs on the app's thread."""
