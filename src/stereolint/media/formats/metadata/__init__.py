"""What a picture file says about itself besides its pixels."""
