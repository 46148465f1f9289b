"""What is printed: replies, status, why, tidy, trends and the doctor."""
